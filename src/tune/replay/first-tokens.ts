import { Kind } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import type { CallReplayer } from './call-replayer.js';
import type { RecordedFlow } from './recorded-flow.js';

/** Follows each run's first token through a replay. It moves with the start of the call that gave it, and within that call. */
export class FirstTokens {
  /** By run of the replay table: the call that gave the token, or -1. */
  private readonly giver: Int32Array;
  /** By run: how much later that call starts if the run is a plain sequence, and how much later it gives the token. */
  private readonly laterStartMs: Float64Array;
  private readonly laterInCallMs: Float64Array;

  constructor(
    private readonly recorded: RecordedFlow,
    runs: Int32Array,
  ) {
    const { runCount } = recorded.table;
    this.giver = new Int32Array(runCount).fill(-1);
    this.laterStartMs = new Float64Array(runCount);
    this.laterInCallMs = new Float64Array(runCount);
    for (const run of runs) this.giver[run] = this.findGiver(run);
  }

  /** Takes in a call that has just been replayed. */
  note(call: number, { ms, firstOutputMs }: CallReplayer): void {
    const { table } = this.recorded;
    const run = table.run[call];
    if (call < this.giver[run]) this.laterStartMs[run] += ms - table.callMs[call];
    if (call !== this.giver[run]) return;
    const at = table.answerOf(call);
    const recordedMs = table.offsetMs[at] + (table.firstTokenOf(at) ?? table.attemptMs[at]);
    // Where only the run's record has the token, it may have come in the middle of the call, and moves less.
    const share = recordedMs > 0 ? Math.min(1, (this.recordedMs(run) - table.startMs[call]) / recordedMs) : 1;
    this.laterInCallMs[run] = (firstOutputMs - recordedMs) * share;
  }

  /** Gives a run's first token, or NaN if it has none, and forgets what was noted for it. */
  finish(run: number, isRescheduled: boolean): number {
    const { table, schedule } = this.recorded;
    const call = this.giver[run];
    const startShiftMs =
      isRescheduled && call >= 0 ? schedule.startMs[call] - table.startMs[call] : this.laterStartMs[run];
    const shiftMs = (startShiftMs + this.laterInCallMs[run]) * table.scale[run];
    this.laterStartMs[run] = this.laterInCallMs[run] = 0;
    return roundMs(Math.max(0, this.recordedMs(run) + shiftMs));
  }

  private recordedMs(run: number): number {
    const { table, flowRuns } = this.recorded;
    return flowRuns.runs.ttftMs[table.sourceRun[run]];
  }

  /** The last model call that had begun by then, or failing that the last call of any kind. */
  private findGiver(run: number): number {
    const { table, flowRuns } = this.recorded;
    let latest = -1;
    for (let call = table.firstCall[run + 1] - 1; call >= table.firstCall[run]; call--) {
      if (!(table.startMs[call] * table.scale[run] <= this.recordedMs(run))) continue;
      if (flowRuns.runs.calls.kind[table.sourceCall[call]] === Kind.Model) return call;
      latest = Math.max(latest, call);
    }
    return latest;
  }
}
