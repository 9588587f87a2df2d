import { ladderOf } from '../../analysis/rungs.js';
import { formatMs } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

/** Where the ledger or the design records timeouts, the ladder rules know for sure. This one infers from the latencies. */
export const rungWithoutCeiling: Rule<AnalyzeFigures> = {
  id: 'rung-without-timeout',
  check({ steps, recordsTimeouts }): Draft[] {
    if (recordsTimeouts) return [];
    return steps.flatMap(({ name, rungs, designed }) =>
      ladderOf(rungs)
        .filter(({ provider }) => !designed?.ladder?.rungs.some((rung) => rung.provider === provider))
        .filter(({ fellThrough, hasCeiling, longestMs }) => fellThrough > 0 && !hasCeiling && longestMs > 0)
        .map(
          ({ provider, longestMs }): Draft => ({
            severity: 'warning',
            step: name,
            rung: provider,
            message: `${provider} shows no sign of a timeout, and has kept its fallback waiting for up to ${formatMs(longestMs)}.`,
            fix: 'Give it one (`budget tune` picks it from the data), and log it as timeout_ms.',
          }),
        ),
    );
  },
};
