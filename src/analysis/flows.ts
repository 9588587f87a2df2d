import { recode } from '../core/call-table.js';
import { bareFlow, type Flow } from '../core/design.js';
import { RunOutcome, type RunTable } from '../core/run-table.js';
import { type Groups, groupByKey } from '../runs/ordering.js';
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
  /** The runs in the percentiles. */
  counted: Int32Array;
  /** Those of them that did the work: they did not fail, and are no trace of a health check. The very same list if all did. */
  successful: Int32Array;
  /** Those whose calls are in the figures of steps: the counted, failures without a measurement, and calls without a run. */
  included: Int32Array;
  cancelled: Int32Array;
  failed: number;
  unfinished: number;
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
    : Int32Array.of(designed.length === 1 ? 0 : indexOf('all'));
  const { order, bounds } = groupByFlow(runs, flowOfCode, flows.length);
  const selected = flows.map((flow, i) => sortOut(runs, adjust(flow), order, bounds[i], bounds[i + 1], period));
  const others = selected.slice(designed.length).filter(({ included, hasRuns }) => hasRuns || included.length > 0);
  return [...selected.slice(0, designed.length), ...others.sort((a, b) => byText(a.flow.name, b.flow.name))];
}

function groupByFlow({ count, flow }: RunTable, flowOfCode: Int32Array, flowCount: number): Groups {
  if (flowCount === 1) return { order: null, bounds: Int32Array.of(0, count) };
  const flowOfRun = new Int32Array(count);
  recode(flow.subarray(0, count), flowOfCode, flowOfRun);
  return groupByKey(flowOfRun, flowCount);
}

function sortOut(
  runs: RunTable,
  flow: Flow,
  order: Int32Array | null,
  from: number,
  to: number,
  period?: Period,
): FlowRuns {
  const { outcome, latencyMs, startMs } = runs;
  const { budgetMs = Number.POSITIVE_INFINITY } = flow;
  const [counted, successful, included, cancelled] = Array.from({ length: 4 }, () => new Int32Array(to - from));
  let countedRuns = 0;
  let successfulRuns = 0;
  let includedRuns = 0;
  let cancelledRuns = 0;
  let failed = 0;
  let unfinished = 0;
  let hasRuns = false;
  for (let i = from; i < to; i++) {
    const run = order === null ? i : order[i];
    if (outcome[run] !== RunOutcome.Loose) {
      const endMs = startMs[run] + (latencyMs[run] || 0);
      if (period && (endMs < period.sinceMs || endMs >= period.untilMs)) continue;
      hasRuns = true;
    }
    if (outcome[run] === RunOutcome.Cancelled) {
      cancelled[cancelledRuns++] = run;
      continue;
    }
    if (outcome[run] === RunOutcome.Failed) failed++;
    if (outcome[run] === RunOutcome.Unfinished) {
      unfinished++;
      // It may yet end in time; once it is late, it is late however it ends.
      if (!(latencyMs[run] > budgetMs)) continue;
    }
    included[includedRuns++] = run;
    if (!(latencyMs[run] >= 0)) continue;
    counted[countedRuns++] = run;
    if (didWork(runs, run)) successful[successfulRuns++] = run;
  }
  const all = counted.subarray(0, countedRuns);
  return {
    flow,
    runs,
    counted: all,
    successful: successfulRuns === countedRuns ? all : successful.subarray(0, successfulRuns),
    included: included.subarray(0, includedRuns),
    cancelled: cancelled.subarray(0, cancelledRuns),
    failed,
    unfinished,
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

/** An order of names that does not depend on the locale. */
export function byText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** A column's known values for some runs. */
export function valuesOf(column: Float64Array, runs: Int32Array): Float64Array {
  const values = new Float64Array(runs.length);
  let count = 0;
  for (let i = 0; i < runs.length; i++) if (column[runs[i]] >= 0) values[count++] = column[runs[i]];
  return values.subarray(0, count);
}

/** Visits the calls of the included runs, as ranges of the call table. Runs that lie side by side share a range. */
export function forCalls({ runs: { firstCall }, included }: FlowRuns, visit: (from: number, to: number) => void): void {
  for (let first = 0, next = 1; first < included.length; first = next++) {
    while (next < included.length && included[next] === included[next - 1] + 1) next++;
    visit(firstCall[included[first]], firstCall[included[next - 1] + 1]);
  }
}
