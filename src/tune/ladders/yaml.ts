import { Document, isMap } from 'yaml';
import { writeDuration } from '../../core/duration.js';
import { formatShare, toDigits } from '../../core/format.js';
import type { LadderVersion, RungAdvice } from '../../core/reports/tune.js';
import { SHORTEST_MS } from '../changes/candidates.js';

/** The `ladders` section of a design file, with a ladder for each version. */
export function ladderYaml(name: string, versions: Record<'hurried' | 'patient', LadderVersion>): string {
  const document = new Document();
  const ladders = Object.entries(versions).map(([mode, { rungs }]) => {
    // Where nothing has a price, the ledger does not show which rungs are the free ones.
    const isPriced = rungs.some(({ costUsd }) => costUsd);
    const nodes = rungs.map((rung) => {
      const node = document.createNode(keysOf(rung, isPriced), { flow: true });
      if (isMap(node) && rung.answersCutOff > 0) {
        node.commentBefore = ` cuts off ${formatShare(rung.answersCutOff / rung.answers)} of its good answers`;
      }
      return node;
    });
    return [`${name}-${mode}`, { mode, rungs: nodes }];
  });
  document.set('ladders', document.createNode(Object.fromEntries(ladders)));
  return document.toString({ lineWidth: 0 });
}

function keysOf({ provider, timeoutMs, retries, backoffMs, hitRate, costUsd }: RungAdvice, isPriced: boolean): object {
  return {
    provider,
    timeout: writeDuration(timeoutMs),
    retries: retries || undefined,
    backoff: retries > 0 && backoffMs >= SHORTEST_MS ? writeDuration(backoffMs) : undefined,
    hitRate: hitRate !== null && hitRate < 1 ? Number(hitRate.toFixed(3)) : undefined,
    cost: isPriced && costUsd !== null ? toDigits(costUsd, 3) : undefined,
  };
}
