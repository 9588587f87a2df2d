import type { FlowRuns } from '../../analysis/flows.js';
import { matchDesign } from '../../analysis/match-design.js';
import { type Flow, stepsOf } from '../../core/design.js';
import { CallLayout } from '../../core/run-table.js';
import { timelineOf } from '../../runs/timeline.js';

/** By run: the time to add to the design's own steps and overhead. */
export type Remainder = (run: number) => number;

/**
 * A run's time outside the design's steps: its gaps, and its calls to steps too rare for `init` to write. Null where the design
 * drops a usual step of `own`, the flow as the ledger shows it, and so describes other runs than these.
 */
export function remainderOf({ runs, counted }: FlowRuns, flow: Flow, own: Flow): Remainder | null {
  const { stepNamed, stepOf } = matchDesign(flow, runs.rows);
  const usual = stepsOf(own.steps);
  if (counted.length === 0 || usual.length === 0 || usual.some(({ name }) => !stepNamed(name))) return null;
  const { calls, firstCall } = runs;
  const designed = new Map<number, boolean>();
  const isDesigned = (call: number): boolean => {
    const code = calls.step[call];
    if (!designed.has(code)) designed.set(code, stepOf(code) !== undefined);
    return designed.get(code) === true;
  };

  const summedMs = (run: number): number => {
    let ms = 0;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++)
      if (isDesigned(call)) ms += calls.latencyMs[call] || 0;
    return ms;
  };
  const coveredMs = (run: number): number => {
    const timeline = timelineOf(runs, run);
    const { count, startMs, endMs } = timeline.calls;
    let [ms, untilMs] = [0, Number.NEGATIVE_INFINITY];
    for (let span = 0; span < count; span++) {
      if (!isDesigned(timeline.firstCall + span) || !(endMs[span] > untilMs)) continue;
      ms += endMs[span] - Math.max(untilMs, startMs[span]);
      untilMs = endMs[span];
    }
    return ms;
  };
  // The run's own gaps stand in for as much of the stated overhead as the ledger shows.
  const replacedMs = Math.min(flow.overheadMs ?? 0, own.overheadMs ?? 0);
  return (run) =>
    Math.max(0, runs.latencyMs[run] - (runs.layout[run] === CallLayout.Overlapping ? coveredMs(run) : summedMs(run))) -
    replacedMs;
}
