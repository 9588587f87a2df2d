import { locationOf } from '../../core/call-table.js';
import { counted, formatCount, formatMs } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';

export function timeoutNotEnforced({ plan, measured, recorded = measured }: CheckedFlow): Remark[] {
  // A plan tries other timeouts on the recorded calls, which were never meant to keep them.
  if (plan || !recorded) return [];
  return recorded.steps.flatMap(({ name, rungs }) =>
    rungs.flatMap(({ code, provider, attempts, overruns, worstOverrun }): Remark[] => {
      if (!worstOverrun) return [];
      return [
        {
          severity: 'error',
          step: name,
          rung: code === 0 ? undefined : provider,
          location: locationOf(recorded.flowRuns.runs.rows, worstOverrun.row),
          message:
            `${formatCount(overruns)} of ${counted(attempts, 'attempt')} ran well past their timeout, ` +
            `the longest for ${formatMs(worstOverrun.latencyMs)} against ${formatMs(worstOverrun.timeoutMs)}.`,
          fix: 'Put one deadline around the whole attempt. A read timeout only bounds silence, and SDKs retry inside it.',
        },
      ];
    }),
  );
}
