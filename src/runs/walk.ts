import { Kind } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { CallLayout, RunOutcome, type RunTable } from '../core/run-table.js';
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
  private readonly callPath: CriticalPath;
  private readonly attemptPath: CriticalPath;
  private readonly weights: Float64Array;

  constructor(private readonly runs: RunTable) {
    this.timeline = new Timeline(runs);
    this.callPath = new CriticalPath(this.timeline.calls, this.timeline.capacity);
    this.attemptPath = new CriticalPath(this.timeline.attempts, this.timeline.capacity);
    this.weights = new Float64Array(this.timeline.capacity);
  }

  readonly walk = (run: number): void => {
    const { runs } = this;
    const { ttftMs } = runs.rows;
    if (runs.outcome[run] === RunOutcome.Loose) return;
    const isOverlapping = runs.layout[run] === CallLayout.Overlapping;
    const lacksFirstToken = ttftMs !== null && !(runs.ttftMs[run] >= 0);
    if (isOverlapping || lacksFirstToken) this.timeline.load(run);
    if (lacksFirstToken) runs.ttftMs[run] = this.firstTokenMs(ttftMs);
    if (!isOverlapping) return;
    runs.depth[run] = this.depth();
    this.attribute();
  };

  /** Where a run's record gives no TTFT, it is the time from the run's start to the first token of its last model call. */
  private firstTokenMs(ttftMs: Float64Array): number {
    const { attempts, firstCall } = this.timeline;
    let last = attempts.count - 1;
    while (last >= 0 && this.runs.calls.kind[firstCall + attempts.call[last]] !== Kind.Model) last--;
    return last < 0 ? Number.NaN : roundMs(attempts.startMs[last] + ttftMs[attempts.row[last]]);
  }

  private readonly depth = (): number => {
    const { timeline, callPath, weights } = this;
    const { kind } = this.runs.calls;
    for (let i = 0; i < timeline.calls.count; i++) weights[i] = kind[timeline.firstCall + i] === Kind.Queue ? 0 : 1;
    callPath.link();
    return callPath.heaviestChain(weights);
  };

  private readonly attribute = (): void => {
    const { attemptPath } = this;
    const { attempts } = this.timeline;
    attemptPath.link();
    attemptPath.attribute();
    for (let i = 0; i < attempts.count; i++) this.runs.awaitedMs[attempts.row[i]] = attemptPath.givenMs[i];
  };
}
