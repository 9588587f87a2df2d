import { isOverrun, type MeasuredRung } from '../../analysis/rungs.js';
import type { Attempts } from '../../core/design.js';
import { counted, formatCount, formatMs } from '../../core/format.js';
import { rungWorstCaseMs } from '../../design/ladder.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const timeoutNotEnforced: Rule<AnalyzeFigures> = {
  id: 'timeout-not-enforced',
  check: ({ steps }): Draft[] =>
    steps.flatMap(({ name, rungs, designed }) =>
      rungs.flatMap((rung): Draft[] => {
        const stated = designed?.ladder
          ? designed.ladder.rungs.find(({ provider }) => provider === rung.provider)
          : designed;
        const { overruns, timeoutMs } = rung.worstOverrun
          ? { overruns: rung.overruns, timeoutMs: rung.worstOverrun.timeoutMs }
          : pastDesign(rung, stated);
        if (overruns === 0) return [];
        return [
          {
            severity: 'error',
            step: name,
            rung: rung.code === 0 ? undefined : rung.provider,
            location: rung.overrunLocation ?? stated?.location,
            message:
              `${formatCount(overruns)} of ${counted(rung.attempts, 'attempt')} ran well past a timeout of ${formatMs(timeoutMs)}, ` +
              `the longest for ${formatMs(rung.worstOverrun?.latencyMs ?? rung.longestMs)}.`,
            fix: 'Put one deadline around the whole attempt. A read timeout only bounds silence, and SDKs retry inside it.',
          },
        ];
      }),
    ),
};

/** A row may hold a rung's retries, so it is held against the design's timeout with all of those. */
function pastDesign(rung: MeasuredRung, stated: Attempts | undefined): { overruns: number; timeoutMs: number | null } {
  const worstMs = stated && rung.timeoutMs === null ? rungWorstCaseMs(stated) : null;
  const overruns = worstMs === null ? 0 : rung.latenciesMs.filter((ms) => isOverrun(ms, worstMs)).length;
  return { overruns, timeoutMs: stated?.timeoutMs ?? null };
}
