import { type CallTable, Kind, Status } from '../core/call-table.js';

/** The entries of `attempts[]` come to carry their call's run, cost and first token, as separate rows would. */
export function shareWithAttempts({ kind, status, latencyMs, costUsd, ttftMs, run, flow }: CallTable): void {
  for (let row = kind.indexOf(Kind.Attempt); row > 0; row = kind.indexOf(Kind.Attempt, row + 1)) {
    const call = row - 1;
    let restUsd = costUsd?.[call] ?? Number.NaN;
    let restTtftMs = ttftMs?.[call] ?? Number.NaN;
    for (; kind[row + 1] === Kind.Attempt; row++) {
      status[row] ||= Status.Miss;
      restUsd -= costUsd?.[row] || 0;
      restTtftMs -= latencyMs[row] || 0;
    }
    status[row] ||= status[call];
    if (costUsd && restUsd >= (costUsd[row] || 0)) costUsd[row] = restUsd;
    if (ttftMs && restTtftMs >= 0) ttftMs[row] = restTtftMs;
    run?.codes.fill(run.codes[call], call, row + 1);
    flow?.codes.fill(flow.codes[call], call, row + 1);
  }
}
