import { Kind } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { answerOf, CallLayout, RunOutcome, type RunTable } from '../core/run-table.js';
import { CriticalPath } from './critical-path.js';
import { Timeline } from './timeline.js';

/** Fills in what only a run's timeline tells: its first token, and where calls overlap, what it waited for. */
export function walkRuns(runs: RunTable): void {
  if (runs.rows.ttftMs === null && !runs.layout.includes(CallLayout.Overlapping)) return;
  const walker = new Walker(runs);
  for (let run = 0; run < runs.count; run++) walker.walk(run);
}

class Walker {
  private readonly timeline: Timeline;
  private readonly path: CriticalPath;
  private readonly weights: Float64Array;

  constructor(private readonly runs: RunTable) {
    this.timeline = new Timeline(runs);
    this.path = new CriticalPath(this.timeline.calls, this.timeline.capacity);
    this.weights = new Float64Array(this.timeline.capacity);
  }

  walk(run: number): void {
    const { runs } = this;
    const { ttftMs } = runs.rows;
    if (runs.outcome[run] === RunOutcome.Loose) return;
    const isOverlapping = runs.layout[run] === CallLayout.Overlapping;
    const lacksFirstToken = ttftMs !== null && Number.isNaN(runs.ttftMs[run]);
    if (isOverlapping || lacksFirstToken) this.timeline.load(run);
    if (lacksFirstToken) runs.ttftMs[run] = this.firstTokenMs(ttftMs);
    if (isOverlapping) this.followPath(run);
  }

  /** Where a run's record gives no TTFT, it is the time from the run's start to the first token of its last model call. */
  private firstTokenMs(ttftMs: Float64Array): number {
    const { calls, firstCall } = this.timeline;
    const { kind, fallThroughMs } = this.runs.calls;
    let last = calls.count - 1;
    while (last >= 0 && kind[firstCall + last] !== Kind.Model) last--;
    if (last < 0) return Number.NaN;
    const call = firstCall + last;
    return roundMs(calls.startMs[last] + fallThroughMs[call] + ttftMs[answerOf(this.runs, call)]);
  }

  private followPath(run: number): void {
    const { path, weights } = this;
    const { calls, firstCall } = this.timeline;
    const { kind, awaitedMs } = this.runs.calls;
    path.link();
    path.attribute();
    for (let i = 0; i < calls.count; i++) {
      weights[i] = kind[firstCall + i] === Kind.Queue ? 0 : 1;
      awaitedMs[firstCall + i] = path.givenMs[i];
    }
    this.runs.depth[run] = path.heaviestChain(weights);
  }
}
