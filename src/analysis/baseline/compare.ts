import { roundMs } from '../../core/duration.js';
import { groupBy } from '../../core/lists.js';
import type { Comparison, PercentileChange, StepChange } from '../../core/reports/analyze.js';
import { binValues, MANY_BINS } from '../../stats/histogram.js';
import { estimatePercentiles } from '../../stats/percentile.js';
import { explain } from '../causes/explain.js';
import { type FlowRuns, valuesOf } from '../flows.js';
import { fitModels, type ModelSpeed } from '../models/speeds.js';
import { type Profile, perRun, profileOf, totalOf } from '../profile.js';
import { type MeasuredStep, measureSteps } from '../steps.js';
import { runsNeeded, slowerPart } from './regression.js';

/** A flow's runs, and what has been measured of their calls. */
interface MeasuredCalls {
  flowRuns: FlowRuns;
  steps: MeasuredStep[];
  speeds: Map<string, ModelSpeed>;
}

/** Some of those runs. */
interface ComparedRuns extends MeasuredCalls {
  selected: Int32Array;
  sortedMs: Float64Array;
}

function sideOf(measured: MeasuredCalls, which: 'counted' | 'successful'): ComparedRuns {
  const selected = measured.flowRuns[which];
  return { ...measured, selected, sortedMs: valuesOf(measured.flowRuns.runs.latencyMs, selected).sort() };
}

/** Null unless both have runs. As with a budget, fast failures must not hide that the other runs got slower. */
export function compareWithBaseline(current: MeasuredCalls, flowRuns: FlowRuns): Comparison | null {
  if (current.flowRuns.counted.length === 0 || flowRuns.counted.length === 0) return null;
  const baseline = { flowRuns, steps: measureSteps(flowRuns), speeds: fitModels(flowRuns) };
  const all = compare(sideOf(current, 'counted'), sideOf(baseline, 'counted'), false);
  const hasNoFailures = [current.flowRuns, flowRuns].every(({ counted, successful }) => counted === successful);
  if (all.verdict === 'slower' || hasNoFailures) return all;
  const [after, before] = [current, baseline].map((measured) => sideOf(measured, 'successful'));
  if (after.selected.length === 0 || before.selected.length === 0) return all;
  const succeeded = compare(after, before, true);
  return succeeded.verdict === 'slower' || all.verdict === 'faster' ? succeeded : all;
}

function compare(after: ComparedRuns, before: ComparedRuns, successfulOnly: boolean): Comparison {
  const [p50, p95, p99] = [50, 95, 99].map((percentile) => changeAt(percentile, after.sortedMs, before.sortedMs));
  const [was, now] = [before, after].map(({ flowRuns, selected }) => profileOf(flowRuns.runs, selected));
  const judged = verdictOn(after.sortedMs, before.sortedMs);
  return {
    ...judged,
    runs: before.selected.length,
    successfulOnly,
    changes: { p50, p95, p99 },
    addedMs: roundMs(now.latencyMs / now.runs - was.latencyMs / was.runs),
    causes: judged.where ? explain(was, now, [before.speeds, after.speeds]) : [],
    steps: stepChanges(before.steps, after.steps, was, now),
    fineHistogram: binValues(before.sortedMs, MANY_BINS),
  };
}

function verdictOn(after: Float64Array, before: Float64Array): Pick<Comparison, 'verdict' | 'where' | 'runsNeeded'> {
  const where = slowerPart(after, before);
  if (where) return { verdict: 'slower', where, runsNeeded: null };
  if (slowerPart(before, after)) return { verdict: 'faster', where, runsNeeded: null };
  const needed = runsNeeded(after, before);
  return { verdict: needed ? 'unclear' : 'unchanged', where, runsNeeded: needed };
}

/** Today's steps in their order, and then those that only the baseline has. */
function stepChanges(before: MeasuredStep[], after: MeasuredStep[], was: Profile, now: Profile): StepChange[] {
  const [stepsBefore, stepsAfter] = [before, after].map((steps) => new Map(steps.map((step) => [step.name, step])));
  const [partsBefore, partsAfter] = [was, now].map(({ parts }) => groupBy(parts, ({ step }) => step));
  return [...new Set([...stepsAfter.keys(), ...stepsBefore.keys()])].map((name) => {
    const [earlier, later] = [stepsBefore.get(name), stepsAfter.get(name)];
    const [usedBefore, usedAfter] = [partsBefore, partsAfter].map((parts) => totalOf(parts.get(name) ?? []));
    return {
      name,
      beforeMs: earlier?.latencyMs ?? null,
      afterMs: later?.latencyMs ?? null,
      beforeCalls: earlier?.calls ?? 0,
      afterCalls: later?.calls ?? 0,
      beforeCallsPerRun: perRun(usedBefore.calls, was.runs),
      afterCallsPerRun: perRun(usedAfter.calls, now.runs),
      beforeInputTokens: earlier?.inputTokens ?? null,
      afterInputTokens: later?.inputTokens ?? null,
      beforeOutputTokens: earlier?.outputTokens ?? null,
      afterOutputTokens: later?.outputTokens ?? null,
      addedMs: roundMs(usedAfter.awaitedMs / now.runs - usedBefore.awaitedMs / was.runs),
    };
  });
}

/** The interval joins each side's own by the method of variance estimates recovery (Zou and Donner, 2008). */
function changeAt(percentile: number, after: Float64Array, before: Float64Array): PercentileChange {
  const [now, was] = [after, before].map((sortedMs) => estimatePercentiles(sortedMs, [percentile])[0]);
  const [afterMs, beforeMs] = [now.value, was.value];
  const [[afterLow, afterHigh], [beforeLow, beforeHigh]] = [now.interval, was.interval];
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
