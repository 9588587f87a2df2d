import { rungNamed } from '../../analysis/match-design.js';
import type { MeasuredRung } from '../../analysis/rungs.js';
import type { DesignNode, Rung, Step } from '../../core/design.js';
import { sumOf } from '../../core/lists.js';
import { once } from '../../core/once.js';
import { type CallRules, type Limits, rulesOf } from '../../design/ladder-rules.js';
import type { Reply } from '../../design/play-call.js';
import { type Quantiles, usualP95Ms, usualQuantiles } from '../../design/stated-latency.js';
import { percentileOf } from '../../stats/percentile.js';
import type { CallCounts } from '../measured/calls-per-run.js';
import type { StepRecord } from '../measured/step-record.js';
import { type CallSample, sampleCalls } from '../simulate/sample-calls.js';
import { type ReplyModel, recordedReplies, statedReplies } from './replies.js';

export interface RungModel {
  limits: Rung;
  /** Null if its latency is unknown. */
  replies: ReplyModel | null;
  isMeasured: boolean;
  /** The timeout that it had in the ledger; Infinity if none shows. */
  ceilingMs: number;
  /** The p95 of its timely replies. */
  p95Ms: number | undefined;
  /** Null where neither the design nor the ledger gives one; the rung then answers whenever it is in time. */
  hitRate: number | null;
  costUsd: number | undefined;
}

/** How one call of a step behaves. */
export interface CallModel {
  /** The measurements that it draws on. */
  record: StepRecord | undefined;
  /** The rungs of its ladder, whether or not their latencies are known. */
  ladder: RungModel[] | null;
  /** What decides its latency: the ladder if all of it is known, and else the step as a single rung. */
  rungs: RungModel[];
  walk: Limits;
  /** Whether a call is simply one of the ledger's, or of its stated distribution. */
  isPlain: boolean;
  /** Of a whole call. Null if that is unknown. */
  latency: Quantiles | null;
  /** Its calls, played under its limits. Only a model with a latency has them. */
  sample(): CallSample;
}

/** A step with its model. Copies of it, with other numbers of turns, keep the model. */
export interface ModelledStep extends Step {
  model: CallModel;
  /** The step as the design has it. */
  designed: Step;
  /** Whether it stands in no loop, and nowhere else in its flow. */
  standsAlone?: boolean;
}

/** The model of a step that `modelFlow` has made ready. */
export const modelIn = (step: Step): CallModel => (step as ModelledStep).model;

export const walksLadder = ({ ladder, rungs }: CallModel): boolean => ladder === rungs;

/** The ledger's counts for a step whose loop is the very one that was measured. Its real lengths then beat a log-normal. */
export function recordedLoop(node: DesignNode): CallCounts | null {
  if (node.type !== 'step' || !(node as ModelledStep).standsAlone) return null;
  const { record, isPlain } = modelIn(node);
  const { p50, p95 } = node.times;
  return isPlain && p50 !== p95 && record?.perRun?.p50 === p50 && record.perRun.p95 === p95 ? record.perRun : null;
}

/** Measurements beat stated latencies; the design's limits and order of rungs apply to both. */
export function modelCall(step: Step, record: StepRecord | undefined, sampleSize: number): CallModel {
  const rules = rulesOf(step);
  const ladder = step.ladder ? rules.rungs.map((rung) => modelRung(step, rung, record, rules.walk)) : null;
  const isWalked = ladder?.every(({ replies }) => replies) && (!record || ladder.some(({ isMeasured }) => isMeasured));
  const [own] = rulesOf({ ...step, ladder: undefined }).rungs;
  const isLimited =
    (own.timeoutMs ?? own.firstTokenTimeoutMs ?? own.hedgeMs) !== undefined ||
    Boolean(record ? own.retries : own.hangs);
  const rungs = ladder && isWalked ? ladder : [modelOwnRung(step, own, record, isLimited)];
  const played: CallRules = { rungs: rungs.map(({ limits }) => limits), walk: isWalked ? rules.walk : {} };
  const sample = once(() =>
    sampleCalls(
      played,
      rungs.flatMap(({ replies }) => replies ?? []),
      sampleSize,
    ),
  );
  const isPlain = !isWalked && !isLimited;
  const known = { record, ladder, rungs, walk: played.walk, isPlain, sample };
  if (isPlain)
    return { ...known, latency: record ? (share): number => record.latency().quantile(share) : usualQuantiles(step) };
  return { ...known, latency: rungs[0].replies && ((share): number => sample().latency.quantile(share)) };
}

function modelRung(step: Step, rung: Rung, record: StepRecord | undefined, walk: Limits): RungModel {
  const { ladder } = step;
  const measured =
    record?.step.rungs.filter(({ provider }) => ladder && rungNamed(ladder, provider)?.provider === rung.provider) ??
    [];
  const attempts = record && measured.length > 0 ? record.attempts(measured) : [];
  if (attempts.length === 0) return statedRung(step, { ...rung, ttftMs: rung.ttftMs ?? step.ttftMs });
  return measuredRung(step, rung, measured, attempts, (rung.timeoutMs ?? walk.timeoutMs) !== undefined);
}

function modelOwnRung(step: Step, own: Rung, record: StepRecord | undefined, isLimited: boolean): RungModel {
  if (!record) return statedRung(step, own);
  const { rungs, costUsd } = record.step;
  const isCutOff = own.timeoutMs !== undefined;
  // Limits act on attempts, and the ledger's calls may already hold several.
  const attempts = isLimited && rungs.length === 1 ? record.attempts(rungs) : [];
  if (attempts.length > 0) return measuredRung(step, own, rungs, attempts, isCutOff);
  const replies = once(() => recordedReplies(record.calls(), isCutOff, assumedTokenMs(step, own)));
  return {
    limits: own,
    // Most plans never look at the single calls of a step without limits.
    replies: {
      streams: record.step.ttftMs !== null,
      draw: (share, endingShare, earlier) => replies().draw(share, endingShare, earlier),
      chances: (timeoutMs) => replies().chances(timeoutMs),
    },
    isMeasured: true,
    ceilingMs: Number.POSITIVE_INFINITY,
    p95Ms: record.step.latencyMs?.p95,
    hitRate: null,
    costUsd: own.costUsd ?? costUsd ?? undefined,
  };
}

function statedRung(step: Step, rung: Rung): RungModel {
  const { hitRate = null, costUsd } = rung;
  const replies = statedReplies(rung, hitRate ?? 1, assumedTokenMs(step, rung));
  return {
    limits: rung,
    replies,
    isMeasured: false,
    ceilingMs: Number.POSITIVE_INFINITY,
    p95Ms: usualP95Ms(rung),
    hitRate,
    costUsd,
  };
}

function measuredRung(
  step: Step,
  rung: Rung,
  measured: readonly MeasuredRung[],
  attempts: readonly Reply[],
  isCutOff: boolean,
): RungModel {
  const total = (of: (rung: MeasuredRung) => number): number => sumOf(measured, of);
  const meanUsd = total(({ costUsd, attempts: count }) => (costUsd ?? 0) * count) / total((one) => one.attempts);
  const answersMs = Float64Array.from(
    attempts.filter(({ ending }) => ending === 'answer'),
    ({ ms }) => ms,
  );
  return {
    // Retries wait as they did in the ledger, unless the design says how long.
    limits: { ...rung, backoffMs: rung.backoffMs ?? Math.max(0, measured[0].backoffMs ?? 0) },
    replies: recordedReplies(attempts, isCutOff, assumedTokenMs(step, rung)),
    isMeasured: true,
    ceilingMs: measured[0].ceilingMs,
    p95Ms: answersMs.length > 0 ? percentileOf(answersMs, 95) : undefined,
    hitRate:
      total(({ answers }) => answers) /
      Math.max(
        1,
        total((one) => one.attempts - one.timedOut),
      ),
    costUsd: rung.costUsd ?? (measured[0].costUsd === null ? undefined : meanUsd),
  };
}

/** A model with a first-token timeout streams. If nothing says when its first token comes, that is just in time. */
function assumedTokenMs({ kind }: Step, { firstTokenTimeoutMs }: Limits): number | undefined {
  return kind === 'model' ? firstTokenTimeoutMs : undefined;
}
