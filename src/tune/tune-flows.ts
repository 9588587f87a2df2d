import { type FlowRuns, valuesOf } from '../analysis/flows.js';
import { lineItemsByName } from '../analysis/line-items.js';
import { MANY_BINS } from '../analysis/run-figures.js';
import type { Check } from '../checks/check.js';
import type { FlowTuning, LadderAdvice } from '../core/reports/tune.js';
import type { RunTable } from '../core/run-table.js';
import { MOST_RUNGS } from '../design/limits.js';
import { binValues } from '../stats/histogram.js';
import { flowCaveats } from './caveats.js';
import type { Change } from './changes/change.js';
import { catalogueOf, changesIn, type ParsedChange, resolveChanges } from './changes/text.js';
import { Forecaster } from './forecaster.js';
import { adviseLadder } from './ladders/advice.js';
import { judgeRecorded, outcomeOf, recordedAnswerRate } from './outcome.js';
import { RecordedFlow, RecordedLedger } from './replay/recorded-flow.js';
import { Advisor, goalOf } from './search/advisor.js';
import type { Restriction } from './search/options.js';
import type { SampledReplay } from './search/sampled-replay.js';

/** Advice on a larger flow comes from a sample of about this many calls. */
const MOST_ADVISED_CALLS = 100_000;

export interface TunedFlow {
  recorded: RecordedFlow;
  tuning: FlowTuning;
  /** Of the runs under the changes tried, or as recorded if none was. */
  checks: Check[];
  /** The changes tried, or else those that are advised. */
  changes: readonly Change[];
}

/** Replays the changes that were asked for, each in every flow that has its step. Without any, searches for the best. */
export function tuneFlows(
  runs: RunTable,
  flows: readonly FlowRuns[],
  asked: readonly ParsedChange[],
  restrictionOf?: (recorded: RecordedFlow) => Restriction,
): TunedFlow[] {
  const ledger = new RecordedLedger(runs, flows);
  const mostCalls = asked.length > 0 ? Infinity : MOST_ADVISED_CALLS;
  const recordedFlows = flows.map((flowRuns) => new RecordedFlow(flowRuns, ledger, mostCalls));
  const catalogue = catalogueOf(recordedFlows);
  const changes = resolveChanges(asked, catalogue);
  return recordedFlows.map((recorded) => {
    const forecaster = new Forecaster(recorded, catalogue);
    const advisor = new Advisor(forecaster, goalOf(forecaster), restrictionOf?.(recorded));
    return tuneFlow(forecaster, advisor, asked.length > 0 ? changesIn(recorded, changes) : null);
  });
}

function tuneFlow(forecaster: Forecaster, advisor: Advisor, tried: Change[] | null): TunedFlow {
  const { recorded } = forecaster;
  const { whole, isSampled } = recorded;
  const { flow, counted, hasRuns, runs } = whole;
  const asRecorded = judgeRecorded(whole);
  const before = isSampled ? outcomeOf(asRecorded, recordedAnswerRate(whole)) : forecaster.before;
  const advises = tried === null && counted.length > 0;
  const suggestions = advises ? advisor.suggestions() : [];
  const smallestSet = advises ? advisor.smallestSet() : null;
  const needed = advises ? advisor.needed() : [];
  const advised = smallestSet ?? suggestions.find(({ forecast }) => !forecast.isWeak);
  const changes = tried ?? advised?.changes ?? [];
  const forecast = tried?.length ? forecaster.forecast(tried) : null;
  const tuning: FlowTuning = {
    name: flow.name,
    budgetMs: flow.budgetMs ?? null,
    ttftLimitMs: flow.ttftMs ?? null,
    percentile: flow.percentile,
    runs: hasRuns ? counted.length : null,
    sampledRuns: isSampled ? recorded.table.countedRuns : null,
    before,
    after: forecast?.after ?? null,
    tried: forecast,
    advised: advised?.forecast ?? null,
    suggestions: suggestions.map((advice) => advice.forecast),
    smallestSet: smallestSet?.forecast ?? null,
    needed: (advises && needed.length === 0 ? advisor.examples() : needed).map((advice) => advice.forecast),
    ladders: adviseLadders(advisor.sample),
    histograms: {
      before: isSampled
        ? forecaster.histogram([])
        : binValues(valuesOf(runs.latencyMs, counted), MANY_BINS, flow.budgetMs),
      after: changes.length > 0 ? forecaster.histogram(changes) : [],
      changes: forecaster.print(changes),
    },
    caveats: flowCaveats(recorded, before),
  };
  return { recorded, tuning, checks: forecast ? forecaster.checks(changes) : asRecorded.checks, changes };
}

/** A design holds no ladder of more rungs than `MOST_RUNGS`, so a longer one gets no versions. */
function adviseLadders(sample: SampledReplay): LadderAdvice[] {
  const { recorded } = sample.forecaster;
  const lineItemsMs = lineItemsByName(recorded.flowRuns.flow);
  return recorded
    .heaviestSteps(Infinity)
    .filter(({ ladder }) => ladder.length > 1 && ladder.length <= MOST_RUNGS)
    .map((step) =>
      adviseLadder(step, lineItemsMs.get(step.designed?.name ?? step.name) ?? null, sample, sample.forecaster),
    );
}
