import { percentileOf } from '../../stats/percentile.js';
import { robustFit } from '../../stats/robust-fit.js';

/** The calls needed for each rate. With fewer, a line can be laid through most of them by chance. */
const CALLS_A_RATE = 10;
/** A rate is told if it is this many standard errors above zero. A fit that picks its own outliers needs a wide margin. */
const CLEAR_ERRORS = 5;
/** A rate is told to be zero if it cannot account for this share of a usual call. */
const NEGLIGIBLE_SHARE = 0.05;
/** Token counts vary if at least this many calls are a tenth or more from the median. */
const FEWEST_UNUSUAL = 3;
/** A first token in the last hundredth of a call came with the whole answer. */
const STREAMED_BEFORE = 0.99;
/** A call has stalled if it took this many times as long as its tokens explain. */
export const STALL_FACTOR = 2;
/** Another form of the fit is tried only while a usual call is off by more than this, and must do clearly better. */
const CLOSE_MISFIT = 0.1;
const CLEARLY_BETTER = 0.75;

/** An answered model call. An unknown number is NaN. */
export interface TokenCall {
  latencyMs: number;
  ttftMs: number;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
}

/** What one kind of token costs in time. */
interface TokenRate {
  /** The rate to forecast with. It is 0 where the calls show none. */
  msPerToken: number;
  /** Whether the calls tell this rate from the other parts of the time. Only then is it reported. */
  isTold: boolean;
}

/** A call takes base + output tokens × one rate + input tokens × another. */
export interface SpeedFit {
  baseMs: number;
  output: TokenRate;
  input: TokenRate;
  /** Whether only the input tokens that were not cached take time. */
  isCacheFree: boolean;
}

const NO_RATE: TokenRate = { msPerToken: 0, isTold: false };

export function isStreamed(ms: number, firstTokenMs = Infinity): boolean {
  return firstTokenMs < STREAMED_BEFORE * ms;
}

/** The input tokens that take time. */
export function inputThatCounts(isCacheFree: boolean, inputTokens: number, cachedTokens: number): number {
  return Math.max(0, (inputTokens || 0) - (isCacheFree ? cachedTokens || 0 : 0));
}

/** How long the fit expects a call of these tokens to take. */
export function expectedMs(fit: SpeedFit, call: Omit<TokenCall, 'latencyMs' | 'ttftMs'>): number {
  const input = inputThatCounts(fit.isCacheFree, call.inputTokens, call.cachedTokens);
  return fit.baseMs + fit.output.msPerToken * (call.outputTokens || 0) + fit.input.msPerToken * input;
}

/**
 * Null for too few calls. First tokens tell the wait from the writing, so they are used where there are some. They
 * mislead where a model reasons unseen before its first token; then the fit of whole calls is closer, and wins.
 */
export function fitSpeed(calls: readonly TokenCall[]): SpeedFit | null {
  if (calls.length < CALLS_A_RATE) return null;
  const streamed = calls.filter(({ ttftMs, latencyMs }) => ttftMs > 0 && isStreamed(latencyMs, ttftMs));
  const cacheRules = calls.some(({ cachedTokens }) => cachedTokens > 0) ? [false, true] : [false];
  const forms = [
    ...(streamed.length >= CALLS_A_RATE ? cacheRules.map((isFree) => () => fitStreams(streamed, isFree)) : []),
    ...cacheRules.map((isFree) => () => fitWholeCalls(calls, isFree)),
  ];
  let best: SpeedFit | null = null;
  let leastMisfit = Infinity;
  for (const form of forms) {
    const fit = form();
    const misfits = Float64Array.from(calls, (call) => Math.abs(expectedMs(fit, call) / call.latencyMs - 1));
    const misfit = percentileOf(misfits, 50);
    // A rate that only a few calls show leaves the usual misfit as it is.
    const findsMore = !best || (ratesIn(fit) > ratesIn(best) && CLEARLY_BETTER * misfit <= leastMisfit + 0.01);
    if (findsMore || misfit < CLEARLY_BETTER * leastMisfit - 0.001) [best, leastMisfit] = [fit, misfit];
    if (best?.output.msPerToken && leastMisfit < CLOSE_MISFIT && cacheRules.length === 1) break;
  }
  return best;
}

const ratesIn = ({ output, input }: SpeedFit): number => [output, input].filter((rate) => rate.msPerToken > 0).length;

const inputsOf = (calls: readonly TokenCall[], isCacheFree: boolean): Float64Array =>
  Float64Array.from(calls, (call) => inputThatCounts(isCacheFree, call.inputTokens, call.cachedTokens));
const outputsOf = (calls: readonly TokenCall[]): Float64Array =>
  Float64Array.from(calls, ({ outputTokens }) => outputTokens || 0);

function fitWholeCalls(calls: readonly TokenCall[], isCacheFree: boolean): SpeedFit {
  const latenciesMs = Float64Array.from(calls, ({ latencyMs }) => latencyMs);
  const { baseMs, rates } = fitRates([outputsOf(calls), inputsOf(calls, isCacheFree)], latenciesMs);
  return { baseMs, output: rates[0], input: rates[1], isCacheFree };
}

function fitStreams(calls: readonly TokenCall[], isCacheFree: boolean): SpeedFit {
  const outputs = outputsOf(calls);
  const waitsMs = Float64Array.from(calls, ({ ttftMs }) => ttftMs);
  const writingMs = Float64Array.from(calls, ({ latencyMs, ttftMs }) => latencyMs - ttftMs);
  const waiting = fitRates([inputsOf(calls, isCacheFree)], waitsMs);
  const usualOutput = percentileOf(outputs, 50);
  // Even answers of one length show their speed, once the wait for the first token is known.
  const writing =
    varies(outputs) || usualOutput === 0
      ? fitRates([outputs], writingMs)
      : { baseMs: 0, rates: [{ msPerToken: percentileOf(writingMs, 50) / usualOutput, isTold: true }] };
  return { baseMs: waiting.baseMs + writing.baseMs, output: writing.rates[0], input: waiting.rates[0], isCacheFree };
}

function varies(tokens: Float64Array): boolean {
  const median = percentileOf(tokens, 50);
  return tokens.filter((count) => Math.abs(count - median) > median / 10).length >= FEWEST_UNUSUAL;
}

/** Fits times as a base and a rate for each list of tokens. Neither is ever negative. */
function fitRates(tokens: Float64Array[], timesMs: Float64Array): { baseMs: number; rates: TokenRate[] } {
  const ones = new Float64Array(timesMs.length).fill(1);
  const usualMs = percentileOf(timesMs, 50);
  const varying = tokens.filter(varies).slice(0, Math.floor(timesMs.length / CALLS_A_RATE));
  const joint = varying.length > 0 ? robustFit([...varying, ones], timesMs) : null;
  const margin = CLEAR_ERRORS * (1 + CALLS_A_RATE / timesMs.length);
  const clear = varying.filter((_, i) => joint && joint.coefficients[i] > margin * joint.errors[i]);
  const negligible = varying.filter((counts, i) => {
    const mostMsPerToken = joint ? Math.abs(joint.coefficients[i]) + 2 * joint.errors[i] : Infinity;
    return mostMsPerToken * percentileOf(counts, 95) < NEGLIGIBLE_SHARE * usualMs;
  });
  // Two counts that move together cannot be told apart. The first then stands for both, in forecasts only.
  const isTangled = varying.length > 1 && clear.length + negligible.length === 0;
  const used = isTangled ? varying.slice(0, 1) : clear;
  let fit = used.length === varying.length ? joint : robustFit([...used, ones], timesMs);
  if (isTangled && fit && fit.coefficients[0] < margin * fit.errors[0]) fit = null;
  if (fit && fit.coefficients[used.length] < 0) fit = robustFit(used, timesMs);
  return {
    baseMs: fit ? (fit.coefficients[used.length] ?? 0) : usualMs,
    rates: tokens.map((counts) => {
      if (!fit) return NO_RATE;
      const msPerToken = Math.max(0, fit.coefficients[used.indexOf(counts)] ?? 0);
      return { msPerToken, isTold: clear.includes(counts) || negligible.includes(counts) };
    }),
  };
}
