import { follows } from '../../runs/critical-path.js';
import type { ReplayTable } from './replay-table.js';

/** What a change makes of a call. */
export enum CallRole {
  Kept = 0,
  Joined = 1,
  Dropped = 2,
}

/** A longer pause between two calls hides work that the ledger does not show, so they are not back to back. */
const BACK_TO_BACK_MS = 1000;
/** How many calls back to look for one that is still running, or that was waited for. */
const LOOK_BACK = 32;
/** A step does not wait for another if this share of its calls began in the middle of the other's. */
const EVIDENCE_SHARE = 0.05;

/**
 * Works out when a run ends if its calls take other times. A call starts its recorded gap after the calls that it
 * waited for: all that had ended before it began, except those of steps that other runs show it not to wait for.
 */
export class Schedule {
  /** By call: whether it came straight after another of its step. */
  readonly isBackToBack: Uint8Array;
  private readonly gapMs: Float64Array;
  /** By call, as `latencyOf` last laid it out. */
  readonly startMs: Float64Array;
  private readonly endMs: Float64Array;
  /** By step: the steps that it does not wait for. */
  private readonly ignored: (Set<number> | null)[];

  constructor(
    private readonly table: ReplayTable,
    stepCount: number,
    scopeOf: (call: number) => number,
  ) {
    const { callCount, startMs, callMs, step } = table;
    this.ignored = ignoredSteps(table, stepCount);
    this.isBackToBack = new Uint8Array(callCount);
    this.gapMs = startMs.slice();
    this.startMs = new Float64Array(callCount);
    this.endMs = new Float64Array(callCount);
    for (let call = 0; call < callCount; call++) {
      const earlier = table.predecessorOf(call);
      if (earlier < 0) continue;
      this.gapMs[call] -= startMs[earlier] + callMs[earlier];
      // A later graph node, or a later turn of the same one, waits for the result of the one before.
      const isAlike = step[earlier] === step[call] && scopeOf(earlier) === scopeOf(call);
      if (isAlike && this.gapMs[call] <= BACK_TO_BACK_MS) this.isBackToBack[call] = 1;
    }
  }

  /** The run's latency, given each call's length and role. */
  latencyOf(run: number, callMs: Float64Array, roles: Uint8Array): number {
    const { table, gapMs, startMs, endMs, ignored } = this;
    const { followed, byEnd, step } = table;
    const first = table.firstCall[run];
    const to = table.firstCall[run + 1];
    const isOverlapping = table.isOverlapping[run] === 1;
    let ended = 0;
    let allEndedMs = 0;
    let busyUntilMs = 0;
    let longestMs = 0;
    for (let call = first; call < to; call++) {
      for (; ended < followed[call]; ended++) allEndedMs = Math.max(allEndedMs, endMs[first + byEnd[first + ended]]);
      const others = isOverlapping && ended > 0 ? ignored[step[call]] : null;
      const readyMs = others === null ? allEndedMs : this.readyWithout(others, call, first, roles);
      if (roles[call] === CallRole.Dropped) {
        startMs[call] = endMs[call] = readyMs;
        continue;
      }
      // The gap before a call is work of the agent's own, which is still done when the call joins the one before.
      startMs[call] = (roles[call] === CallRole.Joined ? startMs[table.predecessorOf(call)] : readyMs) + gapMs[call];
      endMs[call] = startMs[call] + callMs[call];
      busyUntilMs = Math.max(busyUntilMs, endMs[call]);
      longestMs = Math.max(longestMs, callMs[call]);
    }
    const latencyMs = table.runMs[run] + (busyUntilMs - table.busyUntilMs[run]) * table.scale[run];
    // Untimed calls that already overlapped cannot be made to overlap further than the longest of them.
    return Math.max(latencyMs, table.scale[run] < 1 ? Math.min(longestMs, table.runMs[run]) : 0);
  }

  /** A call always waits for the one that ended just before it, and for those made parallel with that one. */
  private readyWithout(others: Set<number>, call: number, first: number, roles: Uint8Array): number {
    const { table, endMs } = this;
    const count = table.followed[call];
    let earlier = table.predecessorOf(call);
    let readyMs = endMs[earlier];
    for (let left = LOOK_BACK; roles[earlier] === CallRole.Joined && left > 0; left--) {
      earlier = table.predecessorOf(earlier);
      readyMs = Math.max(readyMs, endMs[earlier]);
    }
    for (let i = Math.max(0, count - LOOK_BACK); i < count; i++) {
      const other = first + table.byEnd[first + i];
      if (endMs[other] > readyMs && !others.has(table.step[other])) readyMs = endMs[other];
    }
    return readyMs;
  }
}

/** One run cannot tell a call that waited for another from one that happened to start after it. Many runs can. */
function ignoredSteps(table: ReplayTable, stepCount: number): (Set<number> | null)[] {
  const { step, followed, startMs, callMs } = table;
  const calls = new Int32Array(stepCount);
  const sightings = new Map<number, number>();
  for (let call = 0; call < table.callCount; call++) {
    if (table.isOverlapping[table.run[call]] === 0) continue;
    const first = table.firstCall[table.run[call]];
    calls[step[call]]++;
    if (followed[call] === call - first) continue;
    for (let other = Math.max(first, call - LOOK_BACK); followed[other] < followed[call]; other++) {
      if (follows(startMs[call], startMs[other], startMs[other] + callMs[other])) continue;
      const pair = step[call] * stepCount + step[other];
      sightings.set(pair, (sightings.get(pair) ?? 0) + 1);
    }
  }
  const ignored: (Set<number> | null)[] = Array.from(calls, () => null);
  for (const [pair, count] of sightings) {
    const waiter = Math.floor(pair / stepCount);
    if (count >= EVIDENCE_SHARE * calls[waiter]) ignored[waiter] = (ignored[waiter] ?? new Set()).add(pair % stepCount);
  }
  return ignored;
}
