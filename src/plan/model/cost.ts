import { type DesignNode, type Step, stepsOf } from '../../core/design.js';
import { roundUsd } from '../../core/format.js';
import { hedgeDelayMs, isRetried, type Limits, rulesOf } from '../../design/ladder-rules.js';
import { overAllCalls } from '../../design/path.js';
import { modelIn, type RungModel, walksLadder } from './call-model.js';
import { meanTurns } from './turns.js';

const hasPrice = ({ costUsd }: RungModel): boolean => costUsd !== undefined;

/** The mean cost of a run. Every attempt is paid for, and what has no price is free; null if nothing has one. */
export function costOfRun(nodes: readonly DesignNode[]): number | null {
  if (!stepsOf(nodes).some((step) => step.costUsd !== undefined || pricedRungs(step).some(hasPrice))) return null;
  return roundUsd(overAllCalls(nodes, costOfCall, meanTurns));
}

/** What decides a call's cost. A ladder may have prices and no latencies. */
export function pricedRungs(step: Step): RungModel[] {
  const { ladder, rungs, record } = modelIn(step);
  return ladder?.some(hasPrice) && typeof record?.step.costUsd !== 'number' ? ladder : rungs;
}

function costOfCall(step: Step): number {
  const model = modelIn(step);
  const rungs = pricedRungs(step);
  // A price on a step whose rungs have none is that of a whole call.
  if (!rungs.some(hasPrice)) return step.costUsd ?? 0;
  if (model.isPlain && rungs === model.rungs) return rungs[0].costUsd ?? 0;
  const walk: Limits = rungs === model.ladder ? rulesOf(step).walk : {};
  const isSimple =
    (walk.timeoutMs ?? walk.retries) === undefined &&
    rungs.every(({ limits }) => (limits.hedgeMs ?? limits.firstTokenTimeoutMs) === undefined);
  const isSampled = model.latency && (rungs !== model.ladder || walksLadder(model));
  const attempts = isSampled && !isSimple ? model.sample().attempts : meanAttempts(rungs);
  return rungs.reduce((usd, { costUsd = 0 }, i) => usd + costUsd * attempts[i], 0);
}

/** By rung, worked out exactly. Without latencies nothing tells how often a hedge starts, so each is paid for. */
function meanAttempts(rungs: readonly RungModel[]): number[] {
  let reached = 1;
  return rungs.map(({ limits, replies, hitRate }) => {
    const { answered, failed } = replies?.chances(limits.timeoutMs ?? Number.MAX_VALUE) ?? {
      answered: hitRate ?? 1,
      failed: 0,
    };
    let tries = 1;
    for (let retries = 0; isRetried('error', limits, retries); retries++) tries += failed ** (retries + 1);
    const attempts = reached * tries * (hedgeDelayMs(limits) === undefined ? 1 : 2);
    reached *= 1 - tries * answered;
    return attempts;
  });
}
