import { type DesignNode, ONCE, type Step } from '../core/design.js';
import { addTo, byText } from '../core/lists.js';
import { CallLayout, type RunTable } from '../core/run-table.js';
import { follows, type Spans } from '../runs/critical-path.js';
import { timelineOf } from '../runs/timeline.js';
import { percentileOf } from '../stats/percentile.js';
import type { FlowRuns } from './flows.js';
import type { MeasuredStep } from './steps.js';

const MOST_SAMPLED_RUNS = 10_000;
const FNV_PRIME = 0x01000193;

function evenSample(runs: Int32Array): Int32Array {
  const stride = runs.length / MOST_SAMPLED_RUNS;
  return stride <= 1 ? runs : Int32Array.from({ length: MOST_SAMPLED_RUNS }, (_, i) => runs[Math.floor(i * stride)]);
}

/** A run with the median number of calls, the most common mix of steps among those, and their median latency. */
export function findTypicalRun(flowRuns: FlowRuns): number | null {
  const { runs, counted } = flowRuns;
  const succeeded = flowRuns.successful;
  const selected = evenSample(succeeded.length > 0 ? succeeded : counted);
  if (selected.length === 0) return null;
  const { firstCall, calls, latencyMs } = runs;
  const lengths = new Float64Array(selected.length);
  for (let i = 0; i < selected.length; i++) lengths[i] = firstCall[selected[i] + 1] - firstCall[selected[i]];
  const length = percentileOf(lengths, 50);
  const hashes: number[] = [];
  const alike = new Map<number, number[]>();
  for (let i = 0; i < selected.length; i++) {
    const run = selected[i];
    if (firstCall[run + 1] - firstCall[run] !== length) continue;
    let mix = 0;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      hashes[calls.step[call]] ??= hashOf(runs.rows.step.names.nameOf(calls.step[call]));
      mix = (mix + hashes[calls.step[call]]) % 2 ** 20;
    }
    addTo(alike, mix, run);
  }
  const [, common] = [...alike].reduce((a, b) => ((b[1].length - a[1].length || a[0] - b[0]) > 0 ? b : a));
  const medianMs = percentileOf(
    Float64Array.from(common, (run) => latencyMs[run]),
    50,
  );
  return common.filter((run) => latencyMs[run] === medianMs).reduce((a, b) => (compareRuns(runs, a, b) <= 0 ? a : b));
}

/** A hash of a step's name. The sum over a run's calls tells its mix of steps, whatever the order of the rows. */
function hashOf(name: string): number {
  return [...name].reduce((hash, letter) => Math.imul(hash ^ letter.charCodeAt(0), FNV_PRIME), 7) >>> 12;
}

/** Empty unless it looks like an id: a `task` column may hold the user's own words, and those must not reach a report. */
export function shownId({ firstRow, rows }: RunTable, run: number): string {
  const id = rows.run?.names.nameOf(rows.run.codes[firstRow[run]]) ?? '';
  return /^[\w.:#/+=-]{1,64}$/.test(id) ? id : '';
}

/** Breaks ties between runs. With times and ids, it does so the same way whatever the order of the rows. */
export function compareRuns(runs: RunTable, a: number, b: number): number {
  const { startMs } = runs;
  return startMs[a] - startMs[b] || (!Number.isNaN(startMs[a]) && byText(shownId(runs, a), shownId(runs, b))) || a - b;
}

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
    const lane = lanes.slice(-64).findLast((spans) => isAfter(spans[spans.length - 1]));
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
