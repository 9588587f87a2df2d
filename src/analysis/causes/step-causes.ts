import { byText, groupBy, sumOf } from '../../core/lists.js';
import type { CauseKind } from '../../core/reports/analyze.js';
import { inputThatCounts, type SpeedFit } from '../models/fit-speed.js';
import { type CallTotals, type StepPart, totalOf } from '../profile.js';

/** Without a fit, tokens are blamed only if a call has this many times as many as before. */
const MANY_MORE_TOKENS = 1.25;
/** A step's calls count as sequential if the run waited for this share of their time. */
const SEQUENTIAL_SHARE = 0.9;

/** One step in some runs. */
interface StepSide {
  parts: StepPart[];
  runs: number;
}

/** The fits that there are of a model, the one to trust first. */
export type FitsOf = (model: string) => SpeedFit[];

type AddedMs = Partial<Record<CauseKind, number>>;

/** Splits the time that a step adds to the mean run into causes. They add up to it exactly. */
export function stepCauses(before: StepSide, after: StepSide, fitsOf: FitsOf): AddedMs {
  const [was, now] = [totalOf(before.parts), totalOf(after.parts)];
  const addedMs = now.awaitedMs / after.runs - was.awaitedMs / before.runs;
  if (was.calls === 0 || now.calls === 0) return { 'more-calls': addedMs };
  const calls = now.calls / after.runs;
  const perCall: AddedMs = {
    retries: now.retryMs / now.calls - was.retryMs / was.calls,
    'fall-through': now.fallThroughMs / now.calls - was.fallThroughMs / was.calls,
    ...answerCauses(before.parts, after.parts, fitsOf),
  };
  const causes = Object.entries(perCall).map(([kind, ms]): [string, number] => [kind, calls * ms]);
  causes.push(['more-calls', ((calls - was.calls / before.runs) * was.awaitedMs) / was.calls]);
  const isSequential = [was, now].every(({ awaitedMs, latencyMs }) => awaitedMs >= SEQUENTIAL_SHARE * latencyMs);
  return Object.fromEntries(isSequential ? withRemainder(causes, addedMs) : scaledTo(causes, addedMs));
}

const totalMsOf = (causes: [string, number][]): number => sumOf(causes, ([, ms]) => ms);

/** Slight overlaps and rounded times leave a little over, which goes to the largest cause. */
function withRemainder(causes: [string, number][], addedMs: number): [string, number][] {
  const [[kind, ms], ...others] = causes.toSorted((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return [[kind, ms + addedMs - totalMsOf(causes)], ...others];
}

/** Calls that overlap add less to a run than their own time. The causes that point the same way share what they add. */
function scaledTo(causes: [string, number][], addedMs: number): [string, number][] {
  const alike = causes.filter(([, ms]) => ms * Math.sign(addedMs) > 0.001);
  if (alike.length === 0) return [['slower-step', addedMs]];
  return alike.map(([kind, ms]) => [kind, (ms * addedMs) / totalMsOf(alike)]);
}

/** The mean time of the attempt that answered. */
export const answerMsOf = ({ latencyMs, retryMs, fallThroughMs, calls }: CallTotals): number =>
  (latencyMs - retryMs - fallThroughMs) / calls;

/**
 * Why a step's answering attempt takes longer, per call. Tokens beyond the step's usual number cost what the model's fit
 * says. What is left of a model's change is `slower-step`, and what is left after that comes from the mix of models.
 */
function answerCauses(before: StepPart[], after: StepPart[], fitsOf: FitsOf): AddedMs {
  const [was, now] = [totalOf(before), totalOf(after)];
  const modelOf = modelNames([...before, ...after]);
  const [modelsBefore, modelsAfter] = [before, after].map((parts) => groupBy(parts, modelOf));
  let [outputMs, inputMs, slowerMs] = [0, 0, 0];
  for (const model of new Set([...modelsBefore.keys(), ...modelsAfter.keys()])) {
    const [earlier, later] = [modelsBefore, modelsAfter].map((models) => totalOf(models.get(model) ?? []));
    const rates = ratesOf(fitsOf(model), earlier, later);
    const [usual, changed] = [earlier, later].map((totals) => tokenTimes(totals, was.outputCalls ? was : now, rates));
    const [shareBefore, shareAfter] = [earlier.calls / was.calls, later.calls / now.calls];
    outputMs += shareAfter * changed.outputMs - shareBefore * usual.outputMs;
    inputMs += shareAfter * changed.inputMs - shareBefore * usual.inputMs;
    if (earlier.calls > 0) slowerMs += shareAfter * (changed.restMs - usual.restMs);
  }
  const mixMs = answerMsOf(now) - answerMsOf(was) - outputMs - inputMs - slowerMs;
  return { 'more-output': outputMs, 'more-input': inputMs, 'slower-step': slowerMs, 'other-model': mixMs };
}

/** A failed call, or a whole baseline, may not name the model. That is no other model, but the step's commonest. */
function modelNames(parts: StepPart[]): (part: StepPart) => string {
  const areNamed = parts.some(({ namesModel }) => namesModel);
  const isKnown = ({ namesModel, model }: StepPart): boolean => (areNamed ? namesModel : model !== '');
  const commonest = commonestModel(parts.filter(isKnown));
  return (part) => (isKnown(part) ? part.model : commonest);
}

export function commonestModel(parts: StepPart[]): string {
  const models = Array.from(
    groupBy(parts, ({ model }) => model),
    ([model, own]) => ({ model, calls: totalOf(own).calls }),
  );
  return models.sort((a, b) => b.calls - a.calls || byText(a.model, b.model)).at(0)?.model ?? '';
}

interface Rates {
  msPerOutputToken: number;
  msPerInputToken: number;
  isCacheFree: boolean;
}

/** The mean tokens of the calls that have a count; null if none has. */
export function meanTokens(totals: CallTotals, isCacheFree = false): { output: number | null; input: number | null } {
  const { outputCalls, outputTokens, inputCalls, inputTokens, cachedTokens } = totals;
  return {
    output: outputCalls > 0 ? outputTokens / outputCalls : null,
    input: inputCalls > 0 ? inputThatCounts(isCacheFree, inputTokens, cachedTokens) / inputCalls : null,
  };
}

const growth = (before: number | null, after: number | null): number =>
  before === null || after === null ? 0 : after - before;

/** Per call of one model: the time of its tokens beyond the `usual` number, and the rest of its answer's time. */
function tokenTimes(
  totals: CallTotals,
  usual: CallTotals,
  rates: Rates,
): Record<'outputMs' | 'inputMs' | 'restMs', number> {
  if (totals.calls === 0) return { outputMs: 0, inputMs: 0, restMs: 0 };
  const [own, common] = [totals, usual].map((some) => meanTokens(some, rates.isCacheFree));
  const outputMs = rates.msPerOutputToken * growth(common.output, own.output);
  const inputMs = rates.msPerInputToken * growth(common.input, own.input);
  return { outputMs, inputMs, restMs: answerMsOf(totals) - outputMs - inputMs };
}

/**
 * A model's rates by its fits. Where each side has answers or prompts of one length, no fit can tell a rate. Time and
 * tokens that changed together are then put down to the tokens, but at most in proportion to them.
 */
function ratesOf(fits: SpeedFit[], before: CallTotals, after: CallTotals): Rates {
  const isCacheFree = fits.find(({ input }) => input.msPerToken > 0)?.isCacheFree ?? false;
  const [was, now] = [before, after].map((totals) => meanTokens(totals, isCacheFree));
  let leftMs = before.calls > 0 && after.calls > 0 ? answerMsOf(after) - answerMsOf(before) : 0;
  const fitted = { output: 0, input: 0 };
  for (const side of ['output', 'input'] as const) {
    fitted[side] = fits.map((fit) => fit[side].msPerToken).find((rate) => rate > 0) ?? 0;
    leftMs -= fitted[side] * growth(was[side], now[side]);
  }
  const rateOf = (side: 'output' | 'input'): number => {
    const isKnown = fitted[side] > 0 || (fits.length > 0 && fits.every((fit) => fit[side].isTold));
    const [earlier, later] = [was[side], now[side]];
    if (isKnown || !earlier || !later || later < MANY_MORE_TOKENS * earlier || leftMs <= 0) return fitted[side];
    const rate = Math.min(leftMs / (later - earlier), answerMsOf(before) / earlier);
    leftMs -= rate * (later - earlier);
    return rate;
  };
  return { msPerOutputToken: rateOf('output'), msPerInputToken: rateOf('input'), isCacheFree };
}
