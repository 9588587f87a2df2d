import { Status } from '../../core/call-table.js';
import type { Attempts, DesignNode, Rung, Step } from '../../core/design.js';
import { type Distribution, LogNormal } from '../../stats/distribution.js';
import type { CallCounts } from '../measured/calls-per-run.js';
import type { StepRecord } from '../measured/measurements.js';

/** One way in which an attempt ends if nothing cuts it off. */
export interface ReplyKind {
  share: number;
  status: Status;
  latency: Distribution;
}

export interface RungModel {
  limits: Attempts;
  /** Their shares add up to 1. Empty if the latency is unknown. */
  endings: ReplyKind[];
  /** Null where neither the design nor the ledger gives one; the rung then answers whenever it is in time. */
  hitRate: number | null;
  costUsd: number | undefined;
}

/** How one call of a step behaves. A step without a ladder is a ladder of one rung. */
export interface CallModel {
  /** What decides its latency. Null if that is unknown. */
  rungs: RungModel[] | null;
  /** What decides its cost: a ladder may have prices and no latencies. */
  priced: RungModel[];
  /** The measurements that it draws on. */
  record: StepRecord | null;
  /** Whether a call is simply one of the ledger's, or of its stated log-normal. */
  isPlain: boolean;
  /** Whether `rungs` are those of its ladder. */
  isLadder: boolean;
}

/** A step with its model. Copies of it, with other numbers of turns, keep the model. */
export interface ModelledStep extends Step {
  model: CallModel;
  /** Whether it stands in no loop, and nowhere else in its flow. */
  standsAlone?: boolean;
}

/** The model of a step that `modelFlow` has made ready. */
export const modelIn = (step: Step): CallModel => (step as ModelledStep).model;

/** The ledger's counts for a step whose loop is the very one that was measured. Its real lengths then beat a log-normal. */
export function recordedLoop(node: DesignNode): CallCounts | null {
  if (node.type !== 'step' || !(node as ModelledStep).standsAlone) return null;
  const { record, isPlain } = modelIn(node);
  const { p50, p95 } = node.times;
  return isPlain && p50 !== p95 && record?.perRun?.p50 === p50 && record.perRun.p95 === p95 ? record.perRun : null;
}

const isKnown = ({ endings }: RungModel): boolean => endings.length > 0;

/** Measurements beat stated latencies; the design's timeouts, retries and order of rungs apply to both. */
export function modelOf(step: Step, record: StepRecord | undefined): CallModel {
  const own = record ? measuredStep(step, record) : statedRung(step);
  const ladder = step.ladder?.rungs.map((rung) => rungOf(rung, record));
  const isRungMeasured = step.ladder?.rungs.some(({ provider }) => record?.rungs.has(provider.toLowerCase()));
  if (ladder?.every(isKnown) && (isRungMeasured || !record)) {
    return { rungs: ladder, priced: pricedOf(ladder, own), record: record ?? null, isPlain: false, isLadder: true };
  }
  return {
    rungs: isKnown(own) ? [own] : null,
    priced: ladder && record?.costUsd === undefined ? pricedOf(ladder, own) : [own],
    record: record ?? null,
    isPlain: step.timeoutMs === undefined,
    isLadder: false,
  };
}

function pricedOf(ladder: RungModel[], own: RungModel): RungModel[] {
  return ladder.some(({ costUsd }) => costUsd !== undefined) ? ladder : [own];
}

function statedRung(rung: Attempts & Pick<Rung, 'hitRate'>): RungModel {
  const { p50Ms, p95Ms, hitRate = null, costUsd } = rung;
  const latency = p50Ms === undefined || p95Ms === undefined ? null : new LogNormal(p50Ms, p95Ms);
  const share = hitRate ?? 1;
  const endings = latency
    ? [
        { share, status: Status.Ok, latency },
        { share: 1 - share, status: Status.Miss, latency },
      ]
    : [];
  return { limits: rung, endings: endings.filter((ending) => ending.share > 0), hitRate, costUsd };
}

function rungOf(rung: Rung, record: StepRecord | undefined): RungModel {
  const measured = record?.rungs.get(rung.provider.toLowerCase());
  return measured ? { ...measured, limits: rung, costUsd: rung.costUsd ?? measured.costUsd } : statedRung(rung);
}

function measuredStep(step: Step, record: StepRecord): RungModel {
  // A timeout cuts off attempts, and the ledger's calls may already hold several.
  if (step.timeoutMs !== undefined && record.rungs.size === 1) {
    const [only] = record.rungs.values();
    return { ...only, limits: step, costUsd: step.costUsd ?? only.costUsd };
  }
  return {
    limits: step.timeoutMs === undefined ? {} : step,
    endings: [{ share: 1, status: Status.Ok, latency: record.latency }],
    hitRate: null,
    costUsd: step.costUsd ?? record.costUsd,
  };
}
