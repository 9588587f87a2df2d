import { roundUsd } from '../../analysis/rungs.js';
import { isFailure, Status } from '../../core/call-table.js';
import { type DesignNode, stepsOf } from '../../core/design.js';
import { overAllCalls } from '../../design/path.js';
import { modelIn, type RungModel } from './call-model.js';
import { meanTurns } from './turns.js';

/** The mean cost of a run. Every attempt is paid for, and what has no price is free; null if nothing has one. */
export function costOfRun(nodes: readonly DesignNode[]): number | null {
  const isPriced = stepsOf(nodes).some((step) => modelIn(step).priced.some(({ costUsd }) => costUsd !== undefined));
  if (!isPriced) return null;
  return roundUsd(
    overAllCalls(nodes, (step) => overAttempts(modelIn(step).priced, ({ costUsd = 0 }) => costUsd), meanTurns),
  );
}

/** The mean number of attempts in a run: the work that it takes to simulate one. */
export function attemptsOfRun(nodes: readonly DesignNode[]): number {
  return overAllCalls(nodes, (step) => overAttempts(modelIn(step).rungs ?? [], () => 1), meanTurns);
}

/** What `measure` adds up to over the attempts of a mean call. */
function overAttempts(rungs: readonly RungModel[], measure: (rung: RungModel) => number): number {
  let [total, reached] = [0, 1];
  for (const rung of rungs) {
    const { answered, retried } = chancesOf(rung);
    let attempts = 0;
    for (let attempt = 0; attempt <= (rung.limits.retries ?? 0); attempt++) attempts += retried ** attempt;
    total += reached * attempts * measure(rung);
    reached *= 1 - attempts * answered;
  }
  return total;
}

/** Of one attempt. */
function chancesOf({ endings, hitRate, limits: { timeoutMs } }: RungModel): { answered: number; retried: number } {
  if (endings.length === 0) return { answered: hitRate ?? 1, retried: 0 };
  let [answered, retried] = [0, 0];
  for (const { share, status, latency } of endings) {
    const cut = timeoutMs === undefined ? 0 : latency.shareAbove(timeoutMs);
    retried += share * (isFailure(status) ? 1 : cut);
    if (status === Status.Ok) answered += share * (1 - cut);
  }
  return { answered, retried };
}
