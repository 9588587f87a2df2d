import { type DesignNode, ONCE, type Step } from '../core/design.js';
import { CallLayout, type RunTable } from '../core/run-table.js';
import { follows, type Spans } from '../runs/critical-path.js';
import { timelineOf } from '../runs/timeline.js';
import type { MeasuredStep } from './steps.js';

/** A call joins one of this many of the latest lanes, which bounds the work on a very wide run. */
const MOST_OPEN_LANES = 64;

/** A run's calls as a design, each with its step's measured p50 and p95. Calls that overlap form a parallel group. */
export function designOfRun(runs: RunTable, run: number, steps: readonly MeasuredStep[]): DesignNode[] {
  const timeline = timelineOf(runs, run);
  const byCode = new Map(steps.map((step) => [step.code, step]));
  const stepOf = (span: number): Step[] => {
    const step = byCode.get(runs.calls.step[timeline.firstCall + span]);
    return step
      ? [
          {
            type: 'step',
            kind: step.kind,
            name: step.name,
            times: ONCE,
            p50Ms: step.latencyMs?.p50,
            p95Ms: step.latencyMs?.p95,
          },
        ]
      : [];
  };
  const spans = Array.from({ length: timeline.calls.count }, (_, span) => span);
  const stages = runs.layout[run] === CallLayout.Overlapping ? stagesOf(timeline.calls) : spans.map((span) => [[span]]);
  return foldRepeats(
    stages.flatMap((lanes): DesignNode[] => {
      if (lanes.length === 1) return lanes[0].flatMap(stepOf);
      const branches = lanes.map((lane) => foldRepeats(lane.flatMap(stepOf)));
      const children = branches.map(
        (nodes): DesignNode => (nodes.length === 1 ? nodes[0] : { type: 'sequence', times: ONCE, children: nodes }),
      );
      return [{ type: 'parallel', times: ONCE, children }];
    }),
  );
}

/** Stages follow each other whole. Within one, each lane is a list of spans that follow each other. */
function stagesOf({ count, startMs, endMs }: Spans): number[][][] {
  const stages: number[][][] = [];
  let lastToEnd = -1;
  for (let span = 0; span < count; span++) {
    const isAfter = (other: number): boolean => follows(startMs[span], startMs[other], endMs[other]);
    if (lastToEnd < 0 || isAfter(lastToEnd)) stages.push([]);
    const lanes = stages[stages.length - 1];
    const lane = lanes.slice(-MOST_OPEN_LANES).findLast((spans) => isAfter(spans[spans.length - 1]));
    if (lane) lane.push(span);
    else lanes.push([span]);
    if (lastToEnd < 0 || endMs[span] > endMs[lastToEnd]) lastToEnd = span;
  }
  return stages;
}

/** A step that comes again in a sequence is counted where it first stands. */
function foldRepeats(nodes: readonly DesignNode[]): DesignNode[] {
  const firsts = new Map<string, Step>();
  return nodes.filter((node) => {
    if (node.type !== 'step') return true;
    const first = firsts.get(node.name);
    if (first) first.times = { p50: first.times.p50 + 1, p95: first.times.p95 + 1 };
    else firsts.set(node.name, node);
    return !first;
  });
}
