import { profileRuns } from '../analysis/causes/slow-runs.js';
import { type FlowRuns, valuesOf } from '../analysis/flows.js';
import { lineItemsByName } from '../analysis/match-design.js';
import { type MeasuredStep, measureSteps } from '../analysis/steps.js';
import type { Check } from '../checks/check.js';
import { sumOf } from '../core/lists.js';
import type { FlowTuning, LadderAdvice } from '../core/reports/tune.js';
import type { RunTable } from '../core/run-table.js';
import { MOST_RUNGS } from '../design/limits.js';
import { flowCaveats } from './caveats.js';
import type { Change } from './changes/change.js';
import { catalogueOf, changesIn, type ParsedChange, resolveChanges } from './changes/text.js';
import { Forecaster } from './forecaster.js';
import { adviseLadder } from './ladders/advice.js';
import { checkFixedLineItems } from './line-items.js';
import { judgeRecorded, outcomeOf, recordedAnswerRate } from './outcome.js';
import { RecordedFlow, RecordedLedger } from './replay/recorded-flow.js';
import { Advisor, goalOf } from './search/advisor.js';
import type { SampledReplay } from './search/sampled-replay.js';
import { snippetsOf } from './settings/snippets.js';
import { Writable } from './settings/writable.js';

/** Advice on a larger flow comes from a sample of about this many calls. */
const MOST_ADVISED_CALLS = 100_000;

export interface TunedFlow {
  recorded: RecordedFlow;
  tuning: FlowTuning;
  /** Of the runs under the changes tried or written, or else as recorded. */
  checks: Check[];
  /** The changes tried, or else those that are advised. */
  changes: readonly Change[];
  /** The steps whose limits stay as they were. For a sampled flow, this measures all its runs. */
  stepsAsRun(): MeasuredStep[];
}

/**
 * Replays the changes that were asked for, each in every flow that has its step. Without any, searches for the best.
 * With `isWriting`, the changes are those that the design's files can carry out.
 */
export function tuneFlows(
  runs: RunTable,
  flows: readonly FlowRuns[],
  asked: readonly ParsedChange[],
  isWriting: boolean,
): TunedFlow[] {
  const ledger = new RecordedLedger(runs, flows);
  const mostCalls = asked.length > 0 ? Infinity : MOST_ADVISED_CALLS;
  const recordedFlows = flows.map((flowRuns) => new RecordedFlow(flowRuns, ledger, mostCalls));
  const catalogue = catalogueOf(recordedFlows);
  const changes = resolveChanges(asked, catalogue);
  const forecasters = new Map(recordedFlows.map((recorded) => [recorded, new Forecaster(recorded, catalogue)]));
  const writable = isWriting ? new Writable(forecasters) : null;
  return [...forecasters].map(([recorded, forecaster]) => {
    const advisor = new Advisor(forecaster, goalOf(forecaster), writable?.restrictionOf(recorded));
    const tried = writable?.tried(recorded, changes) ?? changesIn(recorded, changes);
    return tuneFlow(advisor, asked.length > 0 ? tried : null, isWriting);
  });
}

function tuneFlow(advisor: Advisor, tried: Change[] | null, isWriting: boolean): TunedFlow {
  const { forecaster } = advisor.sample;
  const { recorded } = forecaster;
  const { whole, isSampled } = recorded;
  const { flow, counted, hasRuns } = whole;
  const asRecorded = judgeRecorded(whole);
  const before = isSampled ? outcomeOf(asRecorded, recordedAnswerRate(whole)) : forecaster.before;
  const advises = tried === null && counted.length > 0;
  const suggestions = advises ? advisor.suggestions() : [];
  const needed = advises ? advisor.needed() : [];
  const advised = advises ? advisor.advised() : null;
  const changes = tried ?? advised?.changes ?? [];
  const forecast = tried?.length ? forecaster.forecast(tried) : null;
  const made = forecast ?? ((isWriting && advised?.forecast) || null);
  const tuning: FlowTuning = {
    name: flow.name,
    budgetMs: flow.budgetMs ?? null,
    ttftLimitMs: flow.ttftMs ?? null,
    percentile: flow.percentile,
    runs: hasRuns ? counted.length : null,
    sampledRuns: isSampled ? recorded.table.countedRuns : null,
    before,
    why: advises && [before.verdict, before.ttftVerdict].includes('over') ? whyOf(recorded) : null,
    after: made?.after ?? null,
    tried: forecast,
    advised: advised?.forecast ?? null,
    settings: snippetsOf(recorded, changes),
    suggestions: suggestions.map((advice) => advice.forecast),
    smallestSet: (advises && advisor.smallestSet()?.forecast) || null,
    needed: (advises && needed.length === 0 ? advisor.examples() : needed).map((advice) => advice.forecast),
    ladders: adviseLadders(advisor.sample),
    histograms: {
      before: forecaster.histogram([]),
      after: changes.length > 0 ? forecaster.histogram(changes) : [],
      changes: forecaster.print(changes),
    },
    caveats: flowCaveats(recorded, before),
  };
  const checks = [...(made ? forecaster.checks(changes) : asRecorded.checks), ...checkFixedLineItems(whole, made)];
  const stepsAsRun = (): MeasuredStep[] =>
    (isSampled ? measureSteps(whole) : recorded.measured).filter(
      ({ name }) => !made || !changes.some(({ step, definition }) => step === name && definition.write),
    );
  return { recorded, tuning, checks, changes, stepsAsRun };
}

function whyOf(recorded: RecordedFlow): FlowTuning['why'] {
  const { flowRuns, ledger } = recorded;
  const { slowRuns } = profileRuns(flowRuns, valuesOf(flowRuns.runs.latencyMs, flowRuns.counted), ledger.models.speeds);
  const steps = recorded.heaviestSteps(Infinity);
  const totalMs = sumOf(steps, (step) => step.totalMs);
  const heaviest = totalMs > 0 ? { step: steps[0].name, share: steps[0].totalMs / totalMs } : null;
  return { causes: slowRuns?.causes ?? [], heaviest };
}

/** A design holds no ladder of more rungs than `MOST_RUNGS`, so a longer one gets no versions. */
function adviseLadders(sample: SampledReplay): LadderAdvice[] {
  const { recorded } = sample.forecaster;
  const lineItemNamed = lineItemsByName(recorded.flowRuns.flow);
  return recorded
    .heaviestSteps(Infinity)
    .filter(({ ladder }) => ladder.length > 1 && ladder.length <= MOST_RUNGS)
    .map((step) => adviseLadder(step, lineItemNamed(step.designed?.name ?? step.name) ?? null, sample));
}
