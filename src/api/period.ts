import type { FlowRuns, Period } from '../analysis/flows.js';
import { ledgerEndMs } from '../analysis/ledger-end.js';
import { EARLIEST_DATE_MS, readDuration } from '../core/duration.js';
import { listed, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { RunTable } from '../core/run-table.js';
import { writtenInstant } from '../ledger/fields/values/dates.js';
import { requireRuns } from './load-runs.js';

export interface PeriodOptions {
  /** Only runs that ended from here on: a date and time, or a duration such as `24h` before the ledger's last run. */
  since?: string;
  /** Only runs that ended before this. */
  until?: string;
}

export function periodOf(runs: RunTable, { since, until }: PeriodOptions): Period | undefined {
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

/** Says in the report which runs count, and refuses a period without any. */
export function notePeriod(runs: RunTable, flows: readonly FlowRuns[], { sinceMs, untilMs }: Period): void {
  const iso = (ms: number): string => new Date(ms).toISOString().replace('.000Z', 'Z');
  const period = listed([
    ...(sinceMs > 0 ? [`from ${iso(sinceMs)}`] : []),
    ...(Number.isFinite(untilMs) ? [`before ${iso(untilMs)}`] : []),
  ]);
  if (!flows.some(({ hasRuns }) => hasRuns))
    throw new InputError(`no run ended ${period || 'in that period'}`, 'Widen --since and --until.');
  if (period) runs.rows.input.notes.push(`Only runs that ended ${period} count.`);
}
