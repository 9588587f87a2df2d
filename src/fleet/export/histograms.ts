import { silentAborts, unmeasuredOf } from '../../analysis/account.js';
import { type FlowRuns, isIdleTrace, NO_FLOW, valuesOf } from '../../analysis/flows.js';
import { isSummed } from '../../analysis/promises.js';
import { measureSteps } from '../../analysis/steps.js';
import { ALL_RUNS, stepsOf } from '../../core/design.js';
import { sumOf } from '../../core/lists.js';
import { attemptRowsOf, RunOutcome } from '../../core/run-table.js';
import { reasonsOf, totalOf } from '../../core/unmeasured.js';
import { percentileOf } from '../../stats/percentile.js';
import {
  AGENT,
  FIRST_CHUNK,
  LABELS,
  OPERATION,
  RUN_FIRST_TOKEN,
  TOOL,
  UNMEASURED_FAILURES,
  UNMEASURED_RUNS,
} from '../conventions.js';
import { counterText, histogramText, type Observed } from './exposition.js';

/** The conventions' value for an error of no known kind. */
const FAILED = '_OTHER';

/**
 * A ledger's runs and calls as Prometheus text. The boundaries depend on the promises alone, never on the values,
 * and no series has a `_created`, so that shards exported apart add up to the whole.
 */
export function ledgerHistograms(flows: readonly FlowRuns[], flowLabel: string): string {
  const budgetsMs = flows.map(({ flow }) => flow.budgetMs);
  const ttftsMs = flows.map(({ flow }) => flow.ttftMs);
  const lineItemsMs = flows.flatMap(({ flow }) => stepsOf(flow.steps).map(({ budgetMs }) => budgetMs));
  // Without a label, the runs that name no flow would pass for those of a design's lone flow.
  const isDesigned = flows.some(({ flow }) => flow.locations.flow);
  const labelOf = ({ flow: { name }, runs }: FlowRuns): Record<string, string> => ({
    [flowLabel]: (runs.rows.flow ? name === NO_FLOW && !isDesigned : name === ALL_RUNS) ? '' : name,
  });
  const ofRuns = (column: 'latencyMs' | 'ttftMs'): Observed[] =>
    flows.flatMap((flowRuns) => runSeries(flowRuns, flowRuns.runs[column], labelOf(flowRuns)));
  const steps = flows.flatMap((flowRuns) =>
    measureSteps(flowRuns).map((step) => ({ ...step, flow: labelOf(flowRuns) })),
  );
  const tools = steps
    .filter(({ kind }) => kind === 'tool')
    .map(({ flow, name, latenciesMs }) => ({ labels: { ...flow, [LABELS.tool]: name }, valuesMs: latenciesMs }));
  const others = steps
    .filter(({ kind }) => kind !== 'tool')
    .map(({ flow, name, kind, latenciesMs }) => ({
      labels: { ...flow, [LABELS.operation]: kind === 'model' ? 'chat' : kind, [LABELS.step]: name },
      valuesMs: latenciesMs,
    }));
  const firstChunks = flows.map((flowRuns) => ({ labels: labelOf(flowRuns), valuesMs: callFirstTokens(flowRuns) }));
  const failures = flows.map((flowRuns) => ({
    labels: { ...labelOf(flowRuns), [LABELS.error]: FAILED },
    count: flowRuns.failed - flowRuns.counted.filter((run) => flowRuns.runs.outcome[run] === RunOutcome.Failed).length,
  }));
  const unmeasured = flows.flatMap((flowRuns) =>
    reasonsOf({ ...unmeasuredOf(flowRuns), 'no-first-token': lackingFirstToken(flowRuns) }).map(([reason, count]) => ({
      labels: { ...labelOf(flowRuns), [LABELS.reason]: reason },
      count,
    })),
  );
  return [
    histogramText(AGENT, 'Duration of an agent run.', budgetsMs, ofRuns('latencyMs')),
    counterText(UNMEASURED_FAILURES, 'Failed runs without a latency, which no bucket can hold.', failures),
    counterText(UNMEASURED_RUNS, 'Runs that are not known to be in time or late.', unmeasured),
    histogramText(
      RUN_FIRST_TOKEN,
      'Time from the start of a run to the first token of its answer.',
      ttftsMs,
      ofRuns('ttftMs'),
    ),
    histogramText(FIRST_CHUNK, 'Time to the first token of a model call.', ttftsMs, firstChunks),
    histogramText(OPERATION, 'Duration of a model call or queue wait, fall-through included.', lineItemsMs, others),
    histogramText(TOOL, 'Duration of a tool call, fall-through included.', lineItemsMs, tools),
  ].join('');
}

/** Failed and summed runs are series of their own, so that `fleet` can be as wary of them as `analyze` is. */
function runSeries(flowRuns: FlowRuns, column: Float64Array, labels: Record<string, string>): Observed[] {
  const { runs } = flowRuns;
  const counted = withoutHealthChecks(flowRuns);
  return [false, true].flatMap((summed) =>
    [false, true].map((failed) => ({
      labels: { ...labels, [LABELS.basis]: summed ? 'sum' : '', [LABELS.error]: failed ? FAILED : '' },
      valuesMs: valuesOf(
        column,
        counted.filter(
          (run) => (runs.outcome[run] === RunOutcome.Failed) === failed && isSummed(flowRuns, run) === summed,
        ),
      ),
    })),
  );
}

/** Quick traces without a call would dilute the runs, and a histogram cannot tell them apart afterwards. */
function withoutHealthChecks({ flow, runs, counted, successful }: FlowRuns): Int32Array {
  if (successful === counted || successful.length === 0) return counted;
  const quickMs = flow.budgetMs ?? percentileOf(valuesOf(runs.latencyMs, successful), 50);
  const isQuick = (run: number): boolean => runs.outcome[run] === RunOutcome.Done && runs.latencyMs[run] <= quickMs;
  return counted.filter((run) => !(isIdleTrace(runs, run) && isQuick(run)));
}

/** None where a ledger has no first tokens and promises none. */
function lackingFirstToken(flowRuns: FlowRuns): number {
  const { flow, runs, counted } = flowRuns;
  if (!runs.rows.ttftMs && flow.ttftMs === undefined) return 0;
  return (
    counted.filter((run) => Number.isNaN(runs.ttftMs[run]) && !isIdleTrace(runs, run)).length +
    totalOf(silentAborts(flowRuns))
  );
}

/** Of every attempt that had one. */
function callFirstTokens({ runs, included }: FlowRuns): Float64Array {
  const { rows } = runs;
  if (!rows.ttftMs) return new Float64Array(0);
  const attempts = new Int32Array(sumOf(included, (run) => attemptRowsOf(runs, run).length));
  let filled = 0;
  for (const run of included) {
    const own = attemptRowsOf(runs, run);
    attempts.set(own, filled);
    filled += own.length;
  }
  return valuesOf(rows.ttftMs, attempts);
}
