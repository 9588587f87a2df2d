import { writeDuration } from '../../core/duration.js';
import { formatMs } from '../../core/format.js';
import { EARLY_RUNG_MS, suggestedTimeoutsMs } from '../../design/ladder.js';
import type { Draft, Rule } from '../rule.js';
import type { LadderFigures } from './figures.js';

export const rungWithoutTimeout: Rule<LadderFigures> = {
  id: 'rung-without-timeout',
  check({ step, ladder, lineItemMs }): Draft[] {
    const timeoutsMs = lineItemMs === null ? null : suggestedTimeoutsMs(ladder, lineItemMs);
    const spent = lineItemMs ? `the ${formatMs(lineItemMs)} line item of ${step}` : `any time that ${step} has`;
    return ladder.rungs.flatMap(({ provider, timeoutMs, location }, i): Draft[] => {
      if (timeoutMs !== undefined) return [];
      const fallback = ladder.rungs.at(i + 1);
      return [
        {
          severity: 'error',
          step,
          rung: provider,
          location: location ?? ladder.location,
          message:
            `${provider} has no timeout, so one call that hangs outlasts ${spent}` +
            `${fallback ? ` and ${fallback.provider} is never tried` : ''}.`,
          fix: timeoutsMs
            ? `Give it a timeout. With ${timeoutsMs.map(writeDuration).join(' + ')} the ladder fills its line item.`
            : `Give it a timeout${fallback && ladder.mode !== 'patient' ? ` of at most ${EARLY_RUNG_MS}ms` : ''}.`,
        },
      ];
    });
  },
};
