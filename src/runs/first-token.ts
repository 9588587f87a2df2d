import { roundMs } from '../core/duration.js';
import { Kind, Outcome, type RunTable } from '../core/tables.js';
import { Timeline } from './timeline.js';

/** Where a run's record gives no TTFT, it is the time from the run's start to the first token of its last model call. */
export function fillFirstTokens(runs: RunTable): void {
  const { ttftMs } = runs.rows;
  if (ttftMs === null) return;
  const timeline = new Timeline(runs);
  const { attempts } = timeline;
  for (let run = 0; run < runs.count; run++) {
    if (runs.ttftMs[run] >= 0 || runs.outcome[run] === Outcome.Loose) continue;
    timeline.load(run);
    let last = attempts.count - 1;
    while (last >= 0 && runs.calls.kind[timeline.firstCall + attempts.call[last]] !== Kind.Model) last--;
    if (last >= 0) runs.ttftMs[run] = roundMs(attempts.startMs[last] + ttftMs[attempts.row[last]]);
  }
}
