import type { DesignNode, Times } from '../../core/design.js';
import { oncePer } from '../../core/once.js';
import { LogNormal } from '../../stats/distribution.js';
import { recordedLoop } from './call-model.js';

/** A log-normal has no end and a loop has: it stops at its p99.9, or at this many times its p95. */
const [LAST_SHARE, MOST_TIMES_P95] = [0.999, 10];
const SLICES = 4000;
/** For each loop, how many of the slices have each length. A search asks for the same loop many times. */
const lengthsOf = oncePer((times: Times): Map<number, number> => {
  const turnsAt = turnsQuantile(times);
  const lengths = new Map<number, number>();
  for (let slice = 0; slice < SLICES; slice++) {
    const turns = turnsAt((slice + 0.5) / SLICES);
    lengths.set(turns, (lengths.get(turns) ?? 0) + 1);
  }
  return lengths;
});

/** The length of a loop that has this share of its runs below it: a rounded log-normal with the stated p50 and p95. */
export function turnsQuantile({ p50, p95 }: Times): (share: number) => number {
  // A log-normal has no median of zero, so a loop that usually does not run is counted from one.
  const offset = p50 === 0 ? 1 : 0;
  const length = new LogNormal(p50 + offset, p95 + offset);
  const most = Math.min(length.quantile(LAST_SHARE), MOST_TIMES_P95 * p95);
  return (share) => Math.max(1, Math.round(Math.min(most, length.quantile(share)))) - offset;
}

export function meanTurns(node: DesignNode): number {
  return recordedLoop(node)?.mean ?? meanOverTurns(node.times, (turns) => turns);
}

/** The mean, over all runs, of a figure that depends on a loop's length. */
export function meanOverTurns(times: Times, figure: (turns: number) => number): number {
  if (times.p50 === times.p95) return figure(times.p50);
  return [...lengthsOf(times)].reduce((total, [turns, slices]) => total + slices * figure(turns), 0) / SLICES;
}

/** A step or group with another number of turns. */
export function withTurns(node: DesignNode, p95: number, p50 = p95): DesignNode {
  return { ...node, times: { p50, p95 } };
}
