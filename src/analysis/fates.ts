import { once } from '../core/once.js';
import { Basis, Lack, RunMark, RunOutcome, type RunTable } from '../core/run-table.js';
import type { UnmeasuredReason } from '../core/unmeasured.js';
import { ledgerEndMs } from './ledger-end.js';

/** What a run means for its flow's promises. The run table says how it ended; this adds what depends on the budget. */
export enum Fate {
  /** In the percentiles: in time, late, or failed after a known time. */
  Counted = 0,
  /** Only its calls count: a failure without a latency, or calls without a run. */
  CallsOnly = 1,
  Cancelled = 2,
  InFlight = 3,
  Cached = 4,
  Unmeasured = 5,
}

/** The fate of each of some runs. */
export function fatesOf(runs: RunTable, own: Int32Array, budgetMs: number | undefined): Uint8Array {
  const { outcome, latencyMs, marks } = runs;
  const limitMs = budgetMs ?? Number.POSITIVE_INFINITY;
  const fromMs = once(() => inFlightFromMs(runs, own, budgetMs));
  const isInFlight = (run: number): boolean => runs.startMs[run] >= fromMs();
  const fateOf = (run: number): Fate => {
    const isLate = latencyMs[run] > limitMs;
    switch (outcome[run]) {
      case RunOutcome.Done:
        return latencyMs[run] >= 0 ? Fate.Counted : Fate.Unmeasured;
      case RunOutcome.Failed:
        return latencyMs[run] >= 0 ? Fate.Counted : Fate.CallsOnly;
      case RunOutcome.Loose:
        return Fate.CallsOnly;
      case RunOutcome.Cancelled:
        // A deadline raises the same error as a user who leaves, so an abort is the user's only within the budget.
        if (!(marks[run] & RunMark.Aborted)) return Fate.Cancelled;
        if (isLate) return Fate.Counted;
        return hasKnownEnd(runs, run) ? Fate.Cancelled : Fate.Unmeasured;
      default: {
        // Its latency is the least that it took. Once that is late, it is late however it ended.
        if (isLate) return Fate.Counted;
        return outcome[run] === RunOutcome.Unfinished && isInFlight(run) ? Fate.InFlight : Fate.Unmeasured;
      }
    }
  };
  const fates = new Uint8Array(own.length);
  const cached: number[] = [];
  let counted = 0;
  for (let i = 0; i < own.length; i++) {
    const run = own[i];
    fates[i] = fateOf(run);
    if (fates[i] !== Fate.Counted) continue;
    counted++;
    if (marks[run] & RunMark.Cached && outcome[run] === RunOutcome.Done && latencyMs[run] <= limitMs) cached.push(i);
  }
  // Some hits are part of what users get. A ledger of little else, as from a test that repeats itself, proves nothing.
  if (2 * cached.length > counted) for (const i of cached) fates[i] = Fate.Cached;
  return fates;
}

/** Whether a run's record, or else its last call, says how long it lasted. */
function hasKnownEnd({ basis, latencyMs, firstCall, calls }: RunTable, run: number): boolean {
  const hasCalls = firstCall[run + 1] > firstCall[run];
  return (basis[run] === Basis.Record || !hasCalls ? latencyMs[run] : calls.latencyMs[firstCall[run + 1] - 1]) >= 0;
}

/**
 * A run without an end may be in flight if it started from this time on. Leaving such runs out is fair only if the
 * others had their whole budget to end in. Where most of those started as late, as in a test that starts all its runs
 * at once, the ledger shows just the quick ones, and no run is in flight.
 */
function inFlightFromMs(runs: RunTable, own: Int32Array, budgetMs: number | undefined): number {
  const { outcome, latencyMs, startMs, isComplete } = runs;
  if (isComplete) return Number.POSITIVE_INFINITY;
  const done = own.filter((run) => outcome[run] === RunOutcome.Done);
  // Without a budget, a run may be in flight for as long as the longest that ended.
  const fromMs = ledgerEndMs(runs) - (budgetMs ?? done.reduce((ms, run) => Math.max(ms, latencyMs[run] || 0), 0));
  const recent = done.filter((run) => startMs[run] >= fromMs).length;
  return 2 * recent > done.length ? Number.POSITIVE_INFINITY : fromMs;
}

const REASONS: Record<Lack, UnmeasuredReason> = {
  [Lack.Nothing]: 'no-end',
  [Lack.Root]: 'no-root',
  [Lack.Spans]: 'cut-trace',
  [Lack.RunId]: 'no-run-id',
  [Lack.Length]: 'no-length',
  [Lack.Latency]: 'no-latency',
  [Lack.Attempts]: 'answer-only',
};

/** Why a run whose fate is `Unmeasured` is so. */
export function reasonOf({ outcome, lack }: RunTable, run: number): UnmeasuredReason {
  const hasEnded = outcome[run] === RunOutcome.Done || outcome[run] === RunOutcome.Cancelled;
  return hasEnded ? 'no-latency' : REASONS[lack[run] as Lack];
}
