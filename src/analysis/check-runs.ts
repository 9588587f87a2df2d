import { type Check, compared, openCheck } from '../checks/check.js';
import { hold } from '../checks/verdict.js';
import { isFailure, Mark } from '../core/call-table.js';
import { scopesOf, stepsOf } from '../core/design.js';
import { byText } from '../core/lists.js';
import type { Comparison, FlowAnalysis, PromiseResult } from '../core/reports/analyze.js';
import type { Verdict } from '../core/reports/common.js';
import { answerOf, callsIn, RunOutcome } from '../core/run-table.js';
import { accountText, reasonsOf, totalOf, type UnmeasuredCounts } from '../core/unmeasured.js';
import { percentileOf } from '../stats/percentile.js';
import { abortedAfter, accountOf, unmeasuredOf } from './account.js';
import { scopeLimits } from './figures/scopes.js';
import { type FlowRuns, hasRows, valuesOf } from './flows.js';
import { foldName, matchDesign, unnamedModelSteps } from './match-design.js';
import { pricedRuns } from './promises.js';

/** The nearest name is looked for among this many. */
const MOST_KNOWN_NAMES = 1000;
/** A deadline shows in at least this many runs, the middle half of which end within this share of it. */
const [FEWEST_AT_DEADLINE, DEADLINE_SPREAD] = [5, 0.1];

/**
 * The checks of a flow's promises against its runs, as they were recorded or as a replay has them.
 * `addedFailures` are the runs that would fail in that replay, less those that it mends.
 */
export function checkRuns(
  flowRuns: FlowRuns,
  { latency, ttft, cost }: FlowAnalysis['promises'],
  source: Check['source'] = 'ledger',
  addedFailures = 0,
): Check[] {
  const { flow } = flowRuns;
  const open = (promise: 'latency' | 'ttft' | 'cost'): Check => openCheck(flow, promise, source);
  const timed = (check: Check, held: PromiseResult | null): Check =>
    held ? { ...check, measured: held.measuredMs, verdict: held.verdict, evidence: held } : lacking(check, flowRuns);
  return [
    {
      ...timed(open('latency'), latency),
      ...(latency && !latency.lacksRoom && lostCalls(flowRuns)),
      lateCancels: lateCancels(flowRuns, latency),
    },
    timed(open('ttft'), ttft),
    cost
      ? checkCost({ ...open('cost'), ...compared(cost.measuredUsd, cost.limitUsd) }, flowRuns)
      : lacking(open('cost'), flowRuns),
    checkFailures(flowRuns, source, addedFailures),
  ];
}

/** All that `analyze` checks: the runs, each step's line item, and the baseline if one was given. */
export function checkAnalysis(
  flowRuns: FlowRuns,
  analysis: FlowAnalysis,
  hasBaseline: boolean,
  before?: FlowRuns,
): Check[] {
  const { promises, slo, drift, ttftSlo, ttftDrift, baseline } = analysis;
  const [latency, ttft, cost, failures] = checkRuns(flowRuns, promises);
  // Runs that now fail are missing from the slow end of the comparison, so new failures fail it even without a budget.
  const wasSound = failures.verdict === 'over' && before && checkFailures(before, 'ledger', 0).verdict !== 'over';
  return [
    { ...latency, slo, drift },
    { ...ttft, slo: ttftSlo, drift: ttftDrift },
    cost,
    wasSound ? { ...failures, isAdvisory: false } : failures,
    ...(hasBaseline && (hasRows(flowRuns) || before?.hasRuns) ? [checkBaseline(flowRuns, baseline, before)] : []),
    ...checkLineItems(flowRuns, analysis).map((check) => (check.isAdvisory ? check : withUnmeasured(check, flowRuns))),
  ];
}

/** For a check that counts no runs of its own: it is not proven if more are unmeasured than the percentile has room for. */
function withUnmeasured(check: Check, flowRuns: FlowRuns, more: UnmeasuredCounts = {}): Check {
  const unmeasured = { ...unmeasuredOf(flowRuns), ...Object.fromEntries(reasonsOf(more)) };
  const unpriced = more['no-price'] ?? 0;
  if (totalOf(unmeasured) === 0) return check;
  const unmeasuredRuns = hold(
    { runs: flowRuns.counted.length - unpriced, over: 0, unmeasured },
    flowRuns.flow.percentile,
  );
  if (!unmeasuredRuns.lacksRoom) return check;
  return { ...check, unmeasuredRuns, verdict: check.verdict === 'within' ? 'unproven' : check.verdict };
}

function checkCost(check: Check, flowRuns: FlowRuns): Check {
  return withUnmeasured(check, flowRuns, { 'no-price': flowRuns.counted.length - pricedRuns(flowRuns).length });
}

/** Says why nothing measures a promise. */
function lacking(check: Check, flowRuns: FlowRuns): Check {
  if (check.limit === null && check.promise !== 'baseline') return check;
  const { runs, counted } = flowRuns;
  if (counted.length > 0) return { ...check, missing: { what: 'values' } };
  if (hasRows(flowRuns))
    return withUnmeasured(
      { ...check, missing: { what: 'runs', account: accountText(accountOf(flowRuns)) || 'no row has a run id' } },
      flowRuns,
    );
  const names = runs.rows.flow?.names;
  const length = Math.min(MOST_KNOWN_NAMES, (names?.size ?? 1) - 1);
  const known = Array.from({ length }, (_, i) => names?.nameOf(i + 1) ?? '');
  return { ...check, missing: { what: 'flow', known } };
}

function checkFailures(flowRuns: FlowRuns, source: Check['source'], addedFailures: number): Check {
  const { flow, failed, runs, included, successful, unmeasured } = flowRuns;
  const check = { ...openCheck(flow, 'failures', source), isAdvisory: flow.budgetMs === undefined };
  // Health checks are no runs to set the failures against.
  const ended = successful.length + failed + unmeasured.length;
  if (ended === 0) return check;
  const evidence = hold({ runs: ended, over: Math.max(0, Math.min(ended, failed + addedFailures)) }, flow.percentile);
  const checked = { ...check, measured: evidence.over / ended, verdict: evidence.verdict, evidence };
  if (evidence.verdict !== 'over') return checked;
  const failures = new Map<number, number>();
  let rejected = 0;
  for (const run of included) {
    for (let call = runs.firstCall[run]; call < runs.firstCall[run + 1]; call++) {
      if (!isFailure(runs.calls.status[call])) continue;
      const step = runs.calls.step[call];
      failures.set(step, (failures.get(step) ?? 0) + 1);
      if (runs.outcome[run] === RunOutcome.Failed && runs.rows.marks[answerOf(runs, call)] & Mark.Rejected) rejected++;
    }
  }
  const named = [...failures].map(([step, count]) => ({ name: runs.rows.step.names.nameOf(step), count }));
  return {
    ...checked,
    deadlineMs: deadlineOf(flowRuns),
    isRejected: 2 * rejected > evidence.over,
    blamed: named.sort((a, b) => b.count - a.count || byText(a.name, b.name)).at(0)?.name,
  };
}

/** A deadline on the run ends failed runs after much the same time, while their last calls differ in length. */
export function deadlineOf({ runs, counted }: FlowRuns): number | undefined {
  const { outcome, firstCall, calls } = runs;
  const failed = counted.filter((run) => outcome[run] === RunOutcome.Failed && firstCall[run + 1] > firstCall[run]);
  const runsMs = valuesOf(runs.latencyMs, failed);
  const lastCallsMs = valuesOf(
    calls.latencyMs,
    failed.map((run) => firstCall[run + 1] - 1),
  );
  if (lastCallsMs.length < FEWEST_AT_DEADLINE) return undefined;
  const spreadOf = (ms: Float64Array): number => percentileOf(ms, 75) - percentileOf(ms, 25);
  const usualMs = percentileOf(runsMs, 50);
  return spreadOf(runsMs) < DEADLINE_SPREAD * usualMs && 2 * spreadOf(runsMs) < spreadOf(lastCallsMs)
    ? usualMs
    : undefined;
}

function looseRuns({ runs, included, counted }: FlowRuns): Int32Array {
  if (included.length === counted.length) return new Int32Array(0);
  return included.filter((run) => runs.outcome[run] === RunOutcome.Loose);
}

/** Calls that belong to no run although others do. If they are many or long, the runs that were checked prove little. */
function lostCalls(flowRuns: FlowRuns): Pick<Check, 'missing' | 'isAdvisory'> | null {
  const { firstCall, calls } = flowRuns.runs;
  let [count, longestMs] = [0, 0];
  for (const run of looseRuns(flowRuns)) {
    count += firstCall[run + 1] - firstCall[run];
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++)
      longestMs = Math.max(longestMs, calls.latencyMs[call] || 0);
  }
  if (count === 0) return null;
  const allCalls = callsIn(flowRuns.runs, flowRuns.included);
  const isAdvisory = longestMs <= (flowRuns.flow.budgetMs ?? 0) && 2 * count <= allCalls;
  return { missing: { what: 'run-ids', calls: count, longestMs }, isAdvisory };
}

function lateCancels({ runs, cancelled, flow }: FlowRuns, held: PromiseResult | null): number {
  if (!held) return 0;
  const late = cancelled.filter((run) => runs.latencyMs[run] > held.limitMs).length;
  if (late === 0) return 0;
  const verdictWith = (more: number): Verdict =>
    hold({ runs: held.runs + more, over: held.over + more }, flow.percentile).verdict;
  return verdictWith(late) === verdictWith(0) ? 0 : late;
}

const BASELINE_VERDICTS = { slower: 'over', unclear: 'unproven', unchanged: 'within', faster: 'within' } as const;

function checkBaseline(flowRuns: FlowRuns, comparison: Comparison | null, before?: FlowRuns): Check {
  const check = openCheck(flowRuns.flow, 'baseline', 'ledger');
  if (!comparison) return lacking(check, flowRuns);
  const { beforeMs, afterMs } = comparison.changes.p95;
  const verdict = BASELINE_VERDICTS[comparison.verdict];
  // Without a budget to tell a deadline from a user, an abort is suspect once it comes after the baseline's slow runs.
  const lateAborts =
    flowRuns.flow.budgetMs === undefined ? abortedAfter(flowRuns, comparison.changes.p99.beforeMs).length : 0;
  const checked = withUnmeasured({ ...check, limit: beforeMs, measured: afterMs, verdict }, flowRuns, {
    'late-abort': lateAborts,
  });
  if (checked.unmeasuredRuns || !before) return checked;
  return { ...withUnmeasured(checked, before), blamed: 'the baseline' };
}

function checkLineItems(flowRuns: FlowRuns, { steps, scopes }: FlowAnalysis): Check[] {
  const { stepNamed } = matchDesign(flowRuns.flow, flowRuns.runs.rows);
  const limits = scopeLimits(flowRuns, steps, scopes);
  const base = { promise: 'line-item', source: 'ledger' } as const;
  const held = [
    ...steps.map((step) => ({ ...step, designed: stepNamed(step.name) })),
    ...scopes.map((scope) => ({ ...scope, designed: limits.of(scope.name) })),
  ];
  const measured = held.flatMap(({ name, latencyMs, lineItemMs, designed }): Check[] => {
    if (!latencyMs || lineItemMs === null) return [];
    const { budgetMs, location } = designed ?? {};
    return [
      { ...base, step: name, location, ...compared(latencyMs.p95, lineItemMs), isAdvisory: budgetMs === undefined },
    ];
  });
  const known = held.filter(({ latencyMs }) => latencyMs).map(({ name }) => name);
  const seen = new Set(measured.map(({ step = '' }) => foldName(step)));
  const knownNames = new Set(known.map(foldName));
  const unnamed = unnamedModelSteps(flowRuns.flow, steps);
  const seenScopes = new Set(scopes.map(({ name }) => foldName(name)));
  const groups = scopesOf(flowRuns.flow.steps).filter((scope) => !('isScope' in scope));
  const unmeasured = [
    ...stepsOf(flowRuns.flow.steps).filter(({ name }) => !seen.has(foldName(name))),
    ...groups.filter(({ name }) => !seenScopes.has(foldName(name))),
  ].flatMap(({ name, budgetMs, location }): Check[] => {
    const check: Check = { ...base, step: name, location, ...compared(null, budgetMs ?? null) };
    if (unnamed.length > 0 && stepNamed(name)?.kind === 'model' && !knownNames.has(foldName(name)))
      return [{ ...check, missing: { what: 'renamed', steps: unnamed }, isAdvisory: budgetMs === undefined }];
    if (budgetMs === undefined) return [];
    return [hasRows(flowRuns) ? { ...check, missing: { what: 'step', known } } : lacking(check, flowRuns)];
  });
  return [...measured, ...unmeasured];
}
