import type { FlowRuns } from '../../analysis/flows.js';
import { type Flow, stepsOf } from '../../core/design.js';
import { CallLayout } from '../../core/run-table.js';
import { Timeline } from '../../runs/timeline.js';

/** By run: the time to add to the design's own steps and overhead. */
export type Remainder = (run: number) => number;

/**
 * A run's time outside the design's steps: its gaps, and its calls to steps too rare for `init` to write. Null where the design
 * drops a usual step of `own`, the flow as the ledger shows it, and so describes other runs than these.
 */
export function remainderOf({ runs, counted }: FlowRuns, flow: Flow, own: Flow): Remainder | null {
  const designed = new Set(stepsOf(flow.steps).map(({ name }) => name.toLowerCase()));
  const usual = stepsOf(own.steps);
  if (counted.length === 0 || usual.length === 0 || usual.some(({ name }) => !designed.has(name.toLowerCase())))
    return null;
  const { calls, firstCall, rows } = runs;
  const { names } = rows.step;
  const isDesigned = Array.from({ length: names.size }, (_, code) => designed.has(names.nameOf(code).toLowerCase()));
  const timeline = new Timeline(runs);
  const summedMs = (run: number): number => {
    let ms = 0;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++)
      if (isDesigned[calls.step[call]]) ms += calls.latencyMs[call] || 0;
    return ms;
  };
  const coveredMs = (run: number): number => {
    timeline.load(run);
    const { count, startMs, endMs } = timeline.calls;
    let [ms, untilMs] = [0, Number.NEGATIVE_INFINITY];
    for (let span = 0; span < count; span++) {
      if (!isDesigned[calls.step[timeline.firstCall + span]] || !(endMs[span] > untilMs)) continue;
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
