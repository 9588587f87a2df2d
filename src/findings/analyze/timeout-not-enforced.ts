import { counted, formatCount, formatMs } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const timeoutNotEnforced: Rule<AnalyzeFigures> = {
  id: 'timeout-not-enforced',
  check: ({ steps }): Draft[] =>
    steps.flatMap(({ name, rungs }) =>
      rungs.flatMap(({ code, provider, attempts, overruns, worstOverrun, overrunLocation }): Draft[] => {
        if (!worstOverrun) return [];
        return [
          {
            severity: 'error',
            step: name,
            rung: code === 0 ? undefined : provider,
            location: overrunLocation,
            message:
              `${formatCount(overruns)} of ${counted(attempts, 'attempt')} ran well past their timeout, ` +
              `the longest for ${formatMs(worstOverrun.latencyMs)} against ${formatMs(worstOverrun.timeoutMs)}.`,
            fix: 'Put one deadline around the whole attempt. A read timeout only bounds silence, and SDKs retry inside it.',
          },
        ];
      }),
    ),
};
