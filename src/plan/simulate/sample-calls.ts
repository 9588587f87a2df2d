import { type CallRules, mostAttempts } from '../../design/ladder-rules.js';
import { playCall } from '../../design/play-call.js';
import { Empirical } from '../../stats/distribution.js';
import { type Axis, Lattice, shareAt } from '../../stats/lattice.js';
import type { DrawnReply, ReplyModel } from '../model/replies.js';

/** A call that can make very many attempts is played less often. */
const MOST_ATTEMPTS = 10_000_000;

/** Many calls of one step, played under its limits. Runs then draw whole calls from these. */
export interface CallSample {
  latency: Empirical;
  /** Until the first token of the answer, or else of the last attempt, or else the end of the call. */
  firstToken(): Empirical;
  timedOutShare: number;
  errorShare: number;
  /** By rung: the mean number in a call, hedges included. */
  attempts: number[];
}

export function sampleCalls(rules: CallRules, replies: readonly ReplyModel[], mostCalls: number): CallSample {
  const lattice = new Lattice(Math.min(mostCalls, MOST_ATTEMPTS / mostAttempts(rules)), 1);
  const { size } = lattice;
  // The nth attempt on a rung has the same pair of axes in every call, which spreads the draws evenly.
  const axes: [latency: Axis, ending: Axis][][] = replies.map(() => []);
  const made = replies.map(() => 0);
  const earlier: (DrawnReply | undefined)[] = replies.map(() => undefined);
  const attempts = replies.map(() => 0);
  let call = 0;
  const nextReply = (rung: number): DrawnReply => {
    axes[rung][made[rung]] ??= [lattice.nextAxis(), lattice.nextAxis()];
    const pair = axes[rung][made[rung]++];
    const reply = replies[rung].draw(shareAt(pair[0], call), shareAt(pair[1], call), earlier[rung]);
    earlier[rung] = reply;
    attempts[rung]++;
    return reply;
  };
  const [latenciesMs, firstTokensMs] = [new Float64Array(size), new Float64Array(size)];
  const endings = { answer: 0, miss: 0, error: 0, timeout: 0 };
  for (; call < size; call++) {
    made.fill(0);
    earlier.fill(undefined);
    const { ending, ms, firstOutputMs, attempts: played } = playCall(rules, nextReply);
    latenciesMs[call] = ms;
    firstTokensMs[call] = firstOutputMs ?? played.at(-1)?.firstTokenAtMs ?? ms;
    endings[ending]++;
  }
  return {
    latency: new Empirical(latenciesMs),
    firstToken: () => new Empirical(firstTokensMs),
    timedOutShare: endings.timeout / size,
    errorShare: endings.error / size,
    attempts: attempts.map((count) => count / size),
  };
}
