import type { FlowRuns } from '../analysis/flows.js';
import { placeOfRun, shownId } from '../analysis/run-names.js';
import { findSlowestRuns } from '../analysis/waterfall/describe-run.js';
import { showRun } from '../analysis/waterfall/show-run.js';
import { listed, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { REPORT_VERSION } from '../core/reports/common.js';
import type { ShowReport } from '../core/reports/show.js';
import { RunOutcome, type RunTable } from '../core/run-table.js';
import { loadDesign } from '../design/load-design.js';
import { loadFlows } from './load-flows.js';
import { requireRuns } from './load-runs.js';
import type { DesignOptions, LedgerOptions, Ledgers } from './options.js';
import type { PeriodOptions } from './period.js';

/** An id of this length or more may be given by its start, as a commit's is. */
const SHORTEST_PREFIX = 8;

export interface ShowOptions extends DesignOptions, LedgerOptions, PeriodOptions {
  /** The run's id, or the `file:line` that a report gives for it. Without it, the slowest run. */
  run?: string;
  budgetMs?: number;
}

/** One run of some ledgers, call by call, against what is usual in its flow. */
export async function show(ledgers: Ledgers, options: ShowOptions = {}): Promise<ShowReport> {
  const design = await loadDesign(options.design);
  const { runs, flows } = await loadFlows(ledgers, options, design);
  requireRuns(runs, 'show');
  const run = options.run === undefined ? slowestOf(runs, flows) : runNamed(runs, flows, options.run.trim());
  const flowRuns = flows.find(({ all }) => all.includes(run)) ?? flows[0];
  return {
    version: REPORT_VERSION,
    command: 'show',
    design: design?.file ?? null,
    input: runs.rows.input,
    ...showRun(flowRuns, run),
    checks: [],
    findings: [],
  };
}

const runsOf = (runs: RunTable, flows: readonly FlowRuns[]): number[] =>
  flows.flatMap(({ all }) => Array.from(all).filter((run) => runs.outcome[run] !== RunOutcome.Loose));

/** The run that `analyze` calls the slowest. Only where it measures none does another count. */
function slowestOf(runs: RunTable, flows: readonly FlowRuns[]): number {
  const measured = flows.flatMap(({ counted }) => findSlowestRuns(runs, counted, 1));
  return withLatency(runs, measured.length > 0 ? measured : runsOf(runs, flows), 'no run has a latency');
}

function withLatency(runs: RunTable, among: number[], complaint: string): number {
  const timed = among.filter((run) => runs.latencyMs[run] >= 0);
  if (timed.length > 0) return findSlowestRuns(runs, timed, 1)[0];
  throw new InputError(complaint, 'Log a latency, or a start and an end, on its calls.');
}

/** Of several runs under one id, as `--run-gap` makes them, it is the slowest. */
function runNamed(runs: RunTable, flows: readonly FlowRuns[], id: string): number {
  const { rows, firstRow } = runs;
  const idOf = (run: number): string => rows.run?.names.nameOf(rows.run.codes[firstRow[run]]) ?? '';
  const all = runsOf(runs, flows);
  let named = id === '' ? [] : all.filter((run) => idOf(run) === id);
  if (named.length === 0) named = all.filter((run) => placeOfRun(runs, run) === id);
  if (named.length === 0 && id.length >= SHORTEST_PREFIX) named = all.filter((run) => idOf(run).startsWith(id));
  const shown = (some: number[]): string[] => some.map((run) => shownId(runs, run) || placeOfRun(runs, run));
  if (named.length === 0) {
    const slowest = findSlowestRuns(
      runs,
      all.filter((run) => runs.latencyMs[run] >= 0),
      3,
    );
    const hint = slowest.length > 0 ? ` The slowest: ${listed(shown(slowest))}.` : '';
    throw new InputError(`there is no run ${quote(id)}`, `Leave out --run to see the slowest run.${hint}`);
  }
  if (named.some((run) => idOf(run) !== idOf(named[0]))) {
    throw new InputError(`${quote(id)} fits several runs`, `Give the whole id of one: ${listed(shown(named), 3)}.`);
  }
  return withLatency(runs, named, `run ${quote(id)} has no latency`);
}
