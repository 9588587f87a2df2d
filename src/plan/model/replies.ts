import type { Attempts } from '../../core/design.js';
import type { Reply } from '../../design/play-call.js';
import { type Quantiles, quantilesOf, shareWithin, usualQuantiles } from '../../design/stated-latency.js';
import { isInSample } from '../../stats/sampling.js';

/** A second attempt is drawn from this many recorded attempts on each side of the first. */
const NEIGHBOURS = 8;
/** Enough recorded attempts to show a tail. More are thinned. */
const MOST_RECORDED = 65_521;

/** A reply, and for a recorded one its place in time. */
export type DrawnReply = Reply & { place?: number };

/** What a provider does with attempts if nothing cuts them off. */
export interface ReplyModel {
  /** The shares are two draws from 0 to 1. `earlier` is the call's last reply from this provider. */
  draw(latencyShare: number, endingShare: number, earlier?: DrawnReply): DrawnReply;
  /** The shares of attempts that answer, and that fail, under a timeout. The rest are misses. */
  chances(timeoutMs: number): { answered: number; failed: number };
  /** Whether its first tokens are known. */
  streams: boolean;
}

/**
 * The time to first token that a design states. A lone p95 is taken to vary as the whole call does, unless the call
 * is stated in tokens.
 */
export function statedFirstToken({ ttftMs, p50Ms, p95Ms }: Attempts): Quantiles | null {
  if (!ttftMs) return null;
  const { p95 } = ttftMs;
  return quantilesOf({ p50: p50Ms && p95Ms ? (p95 * p50Ms) / p95Ms : p95, ...ttftMs });
}

/** Null if the design gives no latency. `assumedTokenMs` stands in for a first token that it does not state. */
export function statedReplies(rung: Attempts, hitRate: number, assumedTokenMs: number | undefined): ReplyModel | null {
  const usualMs = usualQuantiles(rung);
  if (!usualMs) return null;
  const tokenMs = statedFirstToken(rung);
  const usualShare = 1 - (rung.hangs?.share ?? 0);
  const hangMs = quantilesOf(rung.hangs?.ms ?? { p50: 0, p95: 0 });
  // A hang comes before the first token, and the writing then takes as long as ever.
  const writingMs = tokenMs && Math.max(0, usualMs(0.5) - tokenMs(0.5));
  return {
    streams: tokenMs !== null,
    draw(share, endingShare): Reply {
      const ending = endingShare < hitRate ? 'answer' : 'miss';
      if (share >= usualShare) {
        const ms = hangMs((share - usualShare) / (1 - usualShare));
        return { ending, ms, firstTokenMs: writingMs === null ? undefined : Math.max(0, ms - writingMs) };
      }
      const ms = usualMs(share / usualShare);
      const firstTokenMs = tokenMs?.(share / usualShare) ?? assumedTokenMs;
      return { ending, ms, firstTokenMs: firstTokenMs === undefined ? undefined : Math.min(ms, firstTokenMs) };
    },
    chances(timeoutMs): { answered: number; failed: number } {
      const inTime = usualShare * shareWithin(usualMs, timeoutMs) + (1 - usualShare) * shareWithin(hangMs, timeoutMs);
      return { answered: inTime * hitRate, failed: 1 - inTime };
    },
  };
}

/** `recorded` is in the order of the ledger. Providers fail in spells, so a second attempt fares like those near the first. */
export function recordedReplies(
  recorded: readonly Reply[],
  isCutOff: boolean,
  assumedTokenMs: number | undefined,
): ReplyModel {
  const stride = Math.ceil(recorded.length / MOST_RECORDED);
  const streams = recorded.some(({ firstTokenMs }) => firstTokenMs !== undefined);
  const inOrder = recorded
    .filter((_, i) => isInSample(i, 1 / stride))
    .map(({ ending, ms, firstTokenMs }, place): DrawnReply => {
      // An attempt that timed out might have taken any time, so it uses all that the design gives it.
      if (ending === 'timeout' && isCutOff) return { ending, ms: Number.POSITIVE_INFINITY, firstTokenMs, place };
      const isAssumed = !streams && ending === 'answer' && assumedTokenMs !== undefined;
      return { ending, ms, firstTokenMs: isAssumed ? Math.min(ms, assumedTokenMs) : firstTokenMs, place };
    });
  const { length } = inOrder;
  const byLatency = inOrder.toSorted((a, b) => Number(a.ms > b.ms) - Number(a.ms < b.ms));
  return {
    streams,
    draw(share, _, earlier): DrawnReply {
      if (earlier?.place === undefined) return byLatency[Math.floor(share * length)];
      const offset = Math.floor(share * 2 * NEIGHBOURS) - NEIGHBOURS;
      return inOrder[(earlier.place + (offset < 0 ? offset : offset + 1) + NEIGHBOURS * length) % length];
    },
    chances(timeoutMs): { answered: number; failed: number } {
      const shareOf = (kind: Reply['ending']): number =>
        inOrder.filter(({ ending, ms }) => ending === kind && ms <= timeoutMs).length / length;
      return { answered: shareOf('answer'), failed: 1 - shareOf('answer') - shareOf('miss') };
    },
  };
}
