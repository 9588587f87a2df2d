import { roundMs } from '../core/duration.js';
import type { Comparison, PercentileChange } from '../core/reports/analyze.js';
import { binValues } from '../stats/histogram.js';
import { estimatePercentiles } from '../stats/percentile.js';
import { type FlowRuns, valuesOf } from './flows.js';
import { explain, profileOf } from './profile.js';
import { runsNeeded, slowerPart } from './regression.js';
import { MANY_BINS } from './run-figures.js';

interface Side {
  flowRuns: FlowRuns;
  selected: Int32Array;
  sortedMs: Float64Array;
}

const sideOf = (flowRuns: FlowRuns, selected: Int32Array): Side => ({
  flowRuns,
  selected,
  sortedMs: valuesOf(flowRuns.runs.latencyMs, selected).sort(),
});

/** Null unless both have runs. As with a budget, fast failures must not hide that the other runs got slower. */
export function compareWithBaseline(current: FlowRuns, baseline: FlowRuns): Comparison | null {
  if (current.counted.length === 0 || baseline.counted.length === 0) return null;
  const all = compare(sideOf(current, current.counted), sideOf(baseline, baseline.counted), false);
  if (all.verdict === 'slower' || [current, baseline].every(({ counted, successful }) => counted === successful))
    return all;
  const [after, before] = [current, baseline].map((flowRuns) => sideOf(flowRuns, flowRuns.successful));
  if (after.selected.length === 0 || before.selected.length === 0) return all;
  const succeeded = compare(after, before, true);
  return succeeded.verdict === 'slower' || all.verdict === 'faster' ? succeeded : all;
}

function compare(after: Side, before: Side, successfulOnly: boolean): Comparison {
  const where = slowerPart(after.sortedMs, before.sortedMs);
  const isFaster = !where && slowerPart(before.sortedMs, after.sortedMs) !== null;
  const needed = where || isFaster ? null : runsNeeded(after.sortedMs, before.sortedMs);
  const [p50, p95, p99] = [50, 95, 99].map((percentile) => changeAt(percentile, after.sortedMs, before.sortedMs));
  const [profileBefore, profileAfter] = where
    ? [before, after].map(({ flowRuns, selected }) => profileOf(flowRuns.runs, selected))
    : [];
  return {
    verdict: where ? 'slower' : isFaster ? 'faster' : needed ? 'unclear' : 'unchanged',
    where,
    runs: before.selected.length,
    successfulOnly,
    changes: { p50, p95, p99 },
    causes: where ? explain(profileBefore, profileAfter) : [],
    runsNeeded: needed,
    fineHistogram: binValues(before.sortedMs, MANY_BINS),
  };
}

/** The interval joins each side's own by the method of variance estimates recovery (Zou and Donner, 2008). */
function changeAt(percentile: number, after: Float64Array, before: Float64Array): PercentileChange {
  const [
    {
      value: afterMs,
      interval: [afterLow, afterHigh],
    },
  ] = estimatePercentiles(after, [percentile]);
  const [
    {
      value: beforeMs,
      interval: [beforeLow, beforeHigh],
    },
  ] = estimatePercentiles(before, [percentile]);
  const changeMs = roundMs(afterMs - beforeMs);
  const end = (sign: number, afterEnd: number | null, beforeEnd: number | null): number | null =>
    afterEnd === null || beforeEnd === null
      ? null
      : roundMs(changeMs + sign * Math.hypot(afterMs - afterEnd, beforeMs - beforeEnd));
  return {
    beforeMs,
    afterMs,
    changeMs,
    change: beforeMs > 0 ? changeMs / beforeMs : null,
    intervalMs: [end(-1, afterLow, beforeHigh), end(1, afterHigh, beforeLow)],
  };
}
