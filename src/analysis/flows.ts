import { recode } from '../core/call-table.js';
import { ALL_RUNS, bareFlow, type Flow, hasPromise } from '../core/design.js';
import { byText } from '../core/lists.js';
import { once } from '../core/once.js';
import { RunOutcome, type RunTable, runEndMs } from '../core/run-table.js';
import { prefetchFor, type RowColumn, RUNS_A_STRETCH } from '../ledger/scan/prefetch.js';
import { type Groups, groupByKey } from '../runs/ordering.js';
import { Fate, fatesOf } from './fates.js';
import { byName } from './match-design.js';

/** The flow of the runs that name none, where others do. */
export const NO_FLOW = '(no flow)';

/** Only runs that ended from `sinceMs` and before `untilMs`, as epoch milliseconds. */
export interface Period {
  sinceMs: number;
  untilMs: number;
}

/** One flow's promises and the runs that they apply to. Lists hold indexes of the run table. */
export interface FlowRuns {
  flow: Flow;
  runs: RunTable;
  /** Every run of the flow, whatever became of it. */
  all: Int32Array;
  /** The runs in the percentiles. */
  counted: Int32Array;
  /** Those of them that did the work: they did not fail, and are no trace of a health check. The very same list if all did. */
  successful: Int32Array;
  /** Those whose calls are in the figures of steps: the counted, failures without a measurement, and calls without a run. */
  included: Int32Array;
  cancelled: Int32Array;
  /** Runs that are not known to be in time or late. They count against every promise. */
  unmeasured: Int32Array;
  /** Rows that were invalid or dropped. Each may have been part of any run of any flow. */
  lostRows: number;
  /** Runs that name no flow, are held to no promise, and would count against this flow if they were its own. */
  flowless: number;
  failed: number;
  /** Runs that never ended, whether they are in flight, late or unmeasured. */
  unfinished: number;
  inFlight: number;
  /** Runs that a cache answered, where those are most of the runs and so are left out. */
  cached: number;
  /** Whether any row of the flow belongs to a run. */
  hasRuns: boolean;
}

/**
 * Pairs the ledger's flows with those of a design: the design's first, also where they have no runs, then the others by name.
 * `adjust` may change each flow's promises before its runs are sorted out.
 */
export function selectFlows(
  runs: RunTable,
  designed: readonly Flow[],
  adjust: (flow: Flow) => Flow = (flow) => flow,
  period?: Period,
): FlowRuns[] {
  const names = runs.rows.flow?.names;
  const flows = [...designed];
  const designedIndex = byName(designed.keys(), (index) => designed[index].name);
  const indexOf = (name: string): number => designedIndex(name) ?? flows.push(bareFlow(name)) - 1;
  const flowOfCode = names
    ? Int32Array.from({ length: names.size }, (_, code) => indexOf(names.nameOf(code) || NO_FLOW))
    : Int32Array.of(designed.length === 1 ? 0 : indexOf(ALL_RUNS));
  const { order, bounds } = groupByFlow(runs, flowOfCode, flows.length);
  const ordered = order ?? runs.flow.subarray(0, runs.count).map((_, run) => run);
  const selected = flows.map((flow, i) => {
    const own = ordered.subarray(bounds[i], bounds[i + 1]);
    return sortOut(runs, adjust(flow), period ? own.filter((run) => isInPeriod(runs, run, period)) : own);
  });
  if (names) shareFlowless(selected, selected[flowOfCode[0]]);
  const others = selected.slice(designed.length).filter(hasRows);
  return [...selected.slice(0, designed.length), ...others.sort((a, b) => byText(a.flow.name, b.flow.name))];
}

/**
 * A flow is often named only on a run's record, which is just what a run that hangs or fails never writes. Of the runs
 * that were measured, only those that begin as the flow's do may be its own.
 */
function shareFlowless(flows: readonly FlowRuns[], unnamed: FlowRuns): void {
  if (hasPromise(unnamed.flow)) return;
  const { firstCall, calls, latencyMs, outcome } = unnamed.runs;
  const firstStepOf = (run: number): number => (firstCall[run] < firstCall[run + 1] ? calls.step[firstCall[run]] : -1);
  for (const flowRuns of flows.filter(({ flow }) => hasPromise(flow))) {
    const { budgetMs = Number.POSITIVE_INFINITY } = flowRuns.flow;
    const firstSteps = once(() => new Set(flowRuns.all.map(firstStepOf)));
    const missed = unnamed.counted.filter(
      (run) => (latencyMs[run] > budgetMs || outcome[run] === RunOutcome.Failed) && firstSteps().has(firstStepOf(run)),
    );
    flowRuns.flowless = unnamed.unmeasured.length + missed.length;
  }
}

function groupByFlow({ count, flow }: RunTable, flowOfCode: Int32Array, flowCount: number): Groups {
  if (flowCount === 1) return { order: null, bounds: Int32Array.of(0, count) };
  const flowOfRun = new Int32Array(count);
  recode(flow.subarray(0, count), flowOfCode, flowOfRun);
  return groupByKey(flowOfRun, flowCount);
}

/** A run without a date may be of any period. */
function isInPeriod(runs: RunTable, run: number, { sinceMs, untilMs }: Period): boolean {
  const endMs = runEndMs(runs, run);
  return !(endMs < sinceMs || endMs >= untilMs);
}

/** Accounts for each of a flow's runs. */
export function sortOut(runs: RunTable, flow: Flow, own: Int32Array): FlowRuns {
  const fates = fatesOf(runs, own, flow.budgetMs);
  const [counted, successful, included] = Array.from({ length: 3 }, () => new Int32Array(own.length));
  const byFate: number[][] = Array.from({ length: Fate.Unmeasured + 1 }, () => []);
  let [countedRuns, successfulRuns, includedRuns, failed, unfinished, hasRuns] = [0, 0, 0, 0, 0, false];
  for (let i = 0; i < own.length; i++) {
    const run = own[i];
    hasRuns ||= runs.outcome[run] !== RunOutcome.Loose;
    if (runs.outcome[run] === RunOutcome.Failed) failed++;
    if (runs.outcome[run] === RunOutcome.Unfinished) unfinished++;
    if (fates[i] === Fate.Counted) {
      counted[countedRuns++] = run;
      if (didWork(runs, run)) successful[successfulRuns++] = run;
    }
    if (fates[i] === Fate.Counted || fates[i] === Fate.CallsOnly) included[includedRuns++] = run;
    else byFate[fates[i]].push(run);
  }
  const measured = counted.subarray(0, countedRuns);
  return {
    flow,
    runs,
    all: own,
    counted: measured,
    successful: successfulRuns === countedRuns ? measured : successful.subarray(0, successfulRuns),
    included: included.subarray(0, includedRuns),
    cancelled: Int32Array.from(byFate[Fate.Cancelled]),
    unmeasured: Int32Array.from(byFate[Fate.Unmeasured]),
    lostRows: hasRuns ? (runs.rows.input.skipped.invalid ?? 0) : 0,
    flowless: 0,
    failed,
    unfinished,
    inFlight: byFate[Fate.InFlight].length,
    cached: byFate[Fate.Cached].length,
    hasRuns,
  };
}

/** A trace with no call, where others have some. A service's health checks are such traces, and far outnumber its runs. */
export function isIdleTrace({ rows, calls, firstCall }: RunTable, run: number): boolean {
  return rows.source !== null && calls.count > 0 && firstCall[run] === firstCall[run + 1];
}

export function didWork(runs: RunTable, run: number): boolean {
  return runs.outcome[run] !== RunOutcome.Failed && !isIdleTrace(runs, run);
}

/** A column's known values for some runs. */
export function valuesOf(column: Float64Array, runs: Int32Array): Float64Array {
  const values = new Float64Array(runs.length);
  let count = 0;
  for (let i = 0; i < runs.length; i++) if (column[runs[i]] >= 0) values[count++] = column[runs[i]];
  return values.subarray(0, count);
}

/**
 * Visits the calls of the included runs, as ranges of the call table. Runs that lie side by side share a range.
 * `rowColumns` are those that the visits read much of.
 */
export function forCalls(
  { runs: { count, firstCall, firstRow }, included }: FlowRuns,
  visit: (from: number, to: number) => void,
  rowColumns: readonly RowColumn[] = [],
): void {
  const prefetch = prefetchFor(included.length, count, rowColumns);
  for (let first = 0, next = 1; first < included.length; first = next++) {
    const last = Math.min(included.length, first + RUNS_A_STRETCH);
    while (next < last && included[next] === included[next - 1] + 1) next++;
    prefetch.reach(firstRow[included[first]]);
    visit(firstCall[included[first]], firstCall[included[next - 1] + 1]);
  }
}

export const hasRows = ({ hasRuns, included }: FlowRuns): boolean => hasRuns || included.length > 0;
