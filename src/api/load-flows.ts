import { type FlowRuns, isIdleTrace, type Period, selectFlows } from '../analysis/flows.js';
import { ledgerEndMs } from '../analysis/ledger-end.js';
import { type Design, hasPromise } from '../core/design.js';
import { EARLIEST_DATE_MS, readDuration } from '../core/duration.js';
import { counted, listed, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { sumOf } from '../core/lists.js';
import { RunOutcome, type RunTable } from '../core/run-table.js';
import { writtenInstant } from '../ledger/fields/values/dates.js';
import { loadRuns } from './load-runs.js';
import { checkPromises, type LedgerOptions, type Ledgers, type PromiseOptions, withPromises } from './options.js';

export interface PeriodOptions {
  /** Only runs that ended from here on: a date and time, or a duration such as `24h` before the ledger's last run. */
  since?: string;
  /** Only runs that ended before this. */
  until?: string;
}

export type FlowOptions = LedgerOptions & PromiseOptions & PeriodOptions & { by?: string };

/** Reads ledgers, and pairs their runs with the promises of the design and the options. */
export async function loadFlows(
  ledgers: Ledgers,
  options: FlowOptions & { complete?: boolean },
  design: Design | null,
): Promise<{ runs: RunTable; flows: FlowRuns[] }> {
  checkPromises(options);
  const runs = await loadRuns(ledgers, options, design);
  runs.isComplete = options.complete ?? false;
  const period = periodOf(runs, options);
  const flows = selectFlows(runs, design?.flows ?? [], (flow) => withPromises(flow, options), period);
  if (period) notePeriod(runs, flows, period);
  if (runs.rows.source) noteIdleTraces(runs, flows);
  if (flows.some(({ flow }) => hasPromise(flow))) requireRuns(runs, 'a promise for a run');
  return { runs, flows };
}

/** Refuses a ledger in which no row belongs to a run. */
export function requireRuns({ count, outcome, rows }: RunTable, what: string): void {
  if (outcome.subarray(0, count).some((value) => value !== RunOutcome.Loose)) return;
  const passedOver = rows.input.notes.filter((note) => note.includes('--field run=')).map((note) => ` ${note}`);
  const gap = rows.startMs && !rows.startMs.some(Number.isNaN) ? ' let idle time split runs with --run-gap 30s,' : '';
  throw new InputError(
    `${what} needs runs, and no row of ${listed(rows.input.files, 3)} has a run id`,
    `Name its column with --field run=COLUMN,${gap} or add --run-per-row.${passedOver.join('')}`,
  );
}

function periodOf(runs: RunTable, { since, until }: PeriodOptions): Period | undefined {
  if (since === undefined && until === undefined) return undefined;
  requireRuns(runs, '--since or --until');
  for (let run = 0; run < runs.count; run++) {
    if (!(runs.latencyMs[run] >= 0)) continue;
    if (!(runs.startMs[run] >= EARLIEST_DATE_MS)) {
      throw new InputError(
        '--since and --until need a date on every run',
        'Log a start on each row, or name its column with --field start=COLUMN.',
      );
    }
  }
  return periodBefore(ledgerEndMs(runs), { since, until });
}

/** The period in a ledger that ends at `endMs`. */
export function periodBefore(endMs: number, { since, until }: PeriodOptions): Period {
  const instantOf = (text: string, flag: string): number => {
    const agoMs = readDuration(text);
    const ms = agoMs === null ? writtenInstant(text.trim(), undefined) : endMs - agoMs;
    if (!Number.isNaN(ms)) return ms;
    throw new InputError(
      `${flag} ${quote(text)} is neither a date nor a duration`,
      'Write it like 2026-06-01, 2026-06-01T12:00Z or 24h.',
    );
  };
  return {
    sinceMs: since === undefined ? 0 : instantOf(since, '--since'),
    untilMs: until === undefined ? Number.POSITIVE_INFINITY : instantOf(until, '--until'),
  };
}

function notePeriod(runs: RunTable, flows: readonly FlowRuns[], { sinceMs, untilMs }: Period): void {
  const iso = (ms: number): string => new Date(ms).toISOString().replace('.000Z', 'Z');
  const period = listed([
    ...(sinceMs > 0 ? [`from ${iso(sinceMs)}`] : []),
    ...(Number.isFinite(untilMs) ? [`before ${iso(untilMs)}`] : []),
  ]);
  if (!flows.some(({ hasRuns }) => hasRuns))
    throw new InputError(`no run ended ${period || 'in that period'}`, 'Widen --since and --until.');
  if (period) runs.rows.input.notes.push(`Only runs that ended ${period} count.`);
}

function noteIdleTraces(runs: RunTable, flows: readonly FlowRuns[]): void {
  const idle = sumOf(flows, (flow) => flow.counted.filter((run) => isIdleTrace(runs, run)).length);
  if (idle > 0)
    runs.rows.input.notes.push(
      `${counted(idle, 'trace')} without a model or tool span, as of health checks, do not count as successful runs.`,
    );
}
