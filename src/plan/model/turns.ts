import type { DesignNode, Times } from '../../core/design.js';
import { LogNormal } from '../../stats/distribution.js';
import { recordedLoop } from './call-model.js';

/** A log-normal has no end and a loop has: it stops at its p99.9, or at this many times its p95. */
const [LAST_SHARE, MOST_TIMES_P95] = [0.999, 10];
const SLICES = 4000;

/** The length of a loop that has this share of its runs below it: a rounded log-normal with the stated p50 and p95. */
export function turnsQuantile({ p50, p95 }: Times): (share: number) => number {
  // A log-normal has no median of zero, so a loop that usually does not run is counted from one.
  const offset = p50 === 0 ? 1 : 0;
  const length = new LogNormal(p50 + offset, p95 + offset);
  const most = Math.min(length.quantile(LAST_SHARE), MOST_TIMES_P95 * p95);
  return (share) => Math.max(1, Math.round(Math.min(most, length.quantile(share)))) - offset;
}

export function meanTurns(node: DesignNode): number {
  const { times } = node;
  const recorded = recordedLoop(node);
  if (recorded) return recorded.mean;
  if (times.p50 === times.p95) return times.p50;
  const turnsAt = turnsQuantile(times);
  let total = 0;
  for (let slice = 0; slice < SLICES; slice++) total += turnsAt((slice + 0.5) / SLICES);
  return total / SLICES;
}
