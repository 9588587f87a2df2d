import { EARLIEST_DATE_MS } from '../../core/duration.js';
import { roundUsd } from '../../core/format.js';
import type { ShowReport } from '../../core/reports/show.js';
import { RunOutcome } from '../../core/run-table.js';
import { countAbove, percentilesAt, percentilesOf } from '../../stats/percentile.js';
import { explain } from '../causes/explain.js';
import { profileGroups, USUAL_PERCENTILES } from '../causes/slow-runs.js';
import { type FlowRuns, valuesOf } from '../flows.js';
import { fitModels } from '../models/speeds.js';
import { meansOf, profileOf } from '../profile.js';
import { measureSteps } from '../steps.js';
import { describeRun } from './describe-run.js';

const OUTCOMES: Record<number, ShowReport['outcome']> = {
  [RunOutcome.Done]: 'done',
  [RunOutcome.Failed]: 'failed',
  [RunOutcome.Cancelled]: 'cancelled',
  [RunOutcome.Unfinished]: 'unfinished',
  [RunOutcome.Unmeasured]: 'unmeasured',
};

type RunFacts = Omit<ShowReport, 'version' | 'command' | 'design' | 'input' | 'checks' | 'findings'>;

/** One run that has a latency, set against the other runs of its flow. */
export function showRun(flowRuns: FlowRuns, run: number): RunFacts {
  const { runs, flow, counted } = flowRuns;
  const speeds = fitModels(flowRuns);
  const steps = new Map(measureSteps(flowRuns).map((step) => [step.code, step]));
  const latenciesMs = valuesOf(runs.latencyMs, counted);
  const own = profileOf(runs, Int32Array.of(run));
  const rest = counted.filter((other) => other !== run);
  const usualMs = rest.length > 0 ? percentilesAt(latenciesMs, USUAL_PERCENTILES) : [];
  const { others, usual } = profileGroups(runs, rest, usualMs, Infinity);
  const isSlow = others.runs > 0 && own.latencyMs > others.latencyMs / others.runs;
  return {
    flow: flow.name,
    budgetMs: flow.budgetMs ?? null,
    run: describeRun(runs, run, { steps, speeds }),
    outcome: OUTCOMES[runs.outcome[run]],
    start: runs.startMs[run] >= EARLIEST_DATE_MS ? new Date(runs.startMs[run]).toISOString() : null,
    ttftMs: runs.rows.ttftMs && runs.ttftMs[run] >= 0 ? runs.ttftMs[run] : null,
    costUsd: runs.rows.costUsd && roundUsd(runs.costUsd[run]),
    timeMs: meansOf(own).timeMs,
    runs: {
      count: counted.length,
      slower: countAbove(latenciesMs, runs.latencyMs[run]),
      latencyMs: percentilesOf(latenciesMs),
    },
    causes: isSlow ? explain(others, own, [speeds], usual) : [],
  };
}
