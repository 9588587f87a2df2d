import type { Attempts, Spread } from '../../core/design.js';
import { formatMs } from '../../core/format.js';
import { checkLatency, USUAL_HANG_MS } from '../limits.js';
import type { DesignPlace } from './place.js';
import type { RawAttempts } from './schema.js';

/** The keys that a step and a rung share. */
export function toAttempts(raw: RawAttempts, place: DesignPlace): Attempts {
  const attempts: Attempts = {
    p50Ms: place.ms(raw, 'p50'),
    p95Ms: place.ms(raw, 'p95'),
    p99Ms: place.ms(raw, 'p99'),
    hangs: toHangs(raw, place.at('hangs')),
    ttftMs: toTimeSpread(raw, 'ttft', place),
    writing: toWriting(raw, place),
    timeoutMs: place.ms(raw, 'timeout'),
    firstTokenTimeoutMs: place.ms(raw, 'firstTokenTimeout'),
    hedgeMs: place.ms(raw, 'hedge'),
    retries: raw.retries,
    ...toBackoff(raw, place),
    costUsd: raw.cost,
    location: place.location,
    origin: place.origin,
  };
  checkLatency(attempts, '', place.at('p50').errorLocation);
  const { p50Ms, p95Ms, p99Ms, hangs, writing } = attempts;
  // A p99 and hangs shape a distribution. Without one they would be passed over, and a slow tail with them.
  const isStated = p95Ms === undefined ? writing !== undefined && p99Ms === undefined : p50Ms !== undefined;
  const shaping = p99Ms === undefined ? hangs && 'hangs' : 'p99';
  if (shaping && !isStated) place.at(shaping).refuse(`${shaping} needs a p50 and a p95 beside it`, 'Add them.');
  if (p99Ms !== undefined && p95Ms !== undefined && p99Ms < p95Ms)
    place.at('p99').refuse(`p99 ${formatMs(p99Ms)} is below p95 ${formatMs(p95Ms)}`, 'Swap them.');
  return attempts;
}

function toBackoff({ backoff }: RawAttempts, place: DesignPlace): Attempts {
  if (typeof backoff !== 'object') return { backoffMs: place.ms({ backoff }, 'backoff') };
  const here = place.at('backoff');
  const [backoffMs = 0, backoffMaxMs] = [here.ms(backoff, 'initial'), here.ms(backoff, 'max')];
  if (backoffMaxMs !== undefined && backoffMaxMs < backoffMs)
    here.refuse(`backoff has a max of ${backoff.max}, below its initial ${backoff.initial}`, 'Swap them.');
  return { backoffMs, backoffFactor: backoff.factor ?? 2, backoffMaxMs };
}

function toHangs({ hangs }: RawAttempts, place: DesignPlace): Attempts['hangs'] {
  if (hangs === undefined) return undefined;
  const raw = typeof hangs === 'number' ? { share: hangs } : hangs;
  const p50 = place.ms(raw, 'p50') ?? place.ms(raw, 'p95') ?? USUAL_HANG_MS;
  return { share: raw.share, ms: checked({ p50, p95: place.ms(raw, 'p95') ?? p50 }, 'hangs', place) };
}

function toWriting(raw: RawAttempts, place: DesignPlace): Attempts['writing'] {
  const { outputTokens, tokensPerSecond, base, ttft } = raw;
  if ((outputTokens ?? tokensPerSecond ?? base) === undefined) return undefined;
  if (outputTokens === undefined || tokensPerSecond === undefined) {
    const lacking = outputTokens === undefined ? 'outputTokens' : 'tokensPerSecond';
    return place.refuse(
      `a time in tokens lacks its ${lacking}`,
      'Write it like outputTokens: 600, tokensPerSecond: 60.',
    );
  }
  const tokens = typeof outputTokens === 'number' ? { p50: outputTokens, p95: outputTokens } : outputTokens;
  return {
    tokens: checked(tokens, 'outputTokens', place.at('outputTokens')),
    tokensPerSecond,
    baseMs: evenSpread(toTimeSpread({ base, ttft }, base === undefined ? 'ttft' : 'base', place)),
  };
}

const evenSpread = (ms: Attempts['ttftMs']): Spread | undefined => ms && { ...ms, p50: ms.p50 ?? ms.p95 };

/** A lone duration is the p95. */
function toTimeSpread(
  raw: Pick<RawAttempts, 'ttft' | 'base'>,
  key: 'ttft' | 'base',
  place: DesignPlace,
): Attempts['ttftMs'] {
  const value = raw[key];
  if (value === undefined) return undefined;
  if (typeof value === 'string') return { p95: place.ms({ [key]: value }, key) ?? 0 };
  const here = place.at(key);
  return checked(
    { p50: here.ms(value, 'p50') ?? 0, p95: here.ms(value, 'p95') ?? 0, p99: here.ms(value, 'p99') },
    key,
    here,
  );
}

function checked(spread: Spread, key: string, place: DesignPlace): Spread {
  const { p50, p95, p99 = p95 } = spread;
  if (p50 > p95 || p95 > p99) place.refuse(`the percentiles of ${key} are out of order`, 'The p50 is the smallest.');
  if (p50 === 0 && p99 > 0) place.refuse(`the p50 of ${key} is zero while the rest is not`, 'Make it above zero.');
  return spread;
}
