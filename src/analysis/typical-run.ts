import { addTo } from '../core/lists.js';
import { percentileOf } from '../stats/percentile.js';
import type { FlowRuns } from './flows.js';
import { compareRuns } from './run-names.js';

const MOST_SAMPLED_RUNS = 10_000;
const FNV_PRIME = 0x01000193;

function evenSample(runs: Int32Array): Int32Array {
  const stride = runs.length / MOST_SAMPLED_RUNS;
  return stride <= 1 ? runs : Int32Array.from({ length: MOST_SAMPLED_RUNS }, (_, i) => runs[Math.floor(i * stride)]);
}

/** A run with the median number of calls, the most common mix of steps among those, and their median latency. */
export function findTypicalRun({ runs, counted, successful }: FlowRuns): number | null {
  const selected = evenSample(successful.length > 0 ? successful : counted);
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
