import { exceeds } from '../checks/verdict.js';
import { binsOf, countOf } from '../stats/buckets.js';
import { bucketsOf } from '../stats/merge-buckets.js';
import { LABELS } from './conventions.js';
import { merge } from './hold.js';
import { type Matcher, predicateOf } from './matcher.js';
import type { Series } from './series.js';

/** Users give up at scattered times. Aborts that pile up in one bucket like this come from the agent's own deadline. */
const [PILE_SHARE, FEWEST_IN_PILE] = [0.9, 10];

/**
 * Tells the runs that their users cancelled from the aborts that count after all: those at the agent's own deadline
 * are failures, and those past the limit are late.
 */
export function sortOutCancels(
  stopped: readonly Series[],
  excused: Matcher | null,
  otherRuns: number,
  limitMs: number | null,
  percentile: number,
): { cancelled: Series[]; counted: Series[] } {
  const isExcused = excused && predicateOf(excused);
  const isAbort = ({ labels }: Series): boolean => !isExcused?.(labels);
  const [aborts, stated] = [stopped.filter(isAbort), stopped.filter((series) => !isAbort(series))];
  const { count, buckets } = merge(aborts);
  const isPile = count >= FEWEST_IN_PILE && binsOf(buckets).some((bin) => bin.count >= PILE_SHARE * count);
  if (isPile && exceeds(Math.round(count), Math.round(count + otherRuns), percentile))
    return { cancelled: stated, counted: aborts };
  if (limitMs === null) return { cancelled: [...stopped], counted: [] };
  const parts = aborts.map((series) => splitAt(series, limitMs));
  return { cancelled: [...stated, ...parts.map(({ early }) => early)], counted: parts.map(({ late }) => late) };
}

/** The values that are surely within a limit, and the rest, which are no longer marked as stopped. */
function splitAt({ labels, histograms }: Series, limitMs: number): { early: Series; late: Series } {
  const parts = histograms.map(bucketsOf).map((buckets) => {
    const { boundsMs, totals } = buckets;
    const within = totals[boundsMs.findLastIndex((boundMs) => boundMs <= limitMs)] ?? 0;
    const part = (totalOf: (total: number) => number): typeof buckets => ({
      ...buckets,
      sumMs: undefined,
      totals: totals.map(totalOf),
    });
    return { early: part((total) => Math.min(total, within)), late: part((total) => Math.max(0, total - within)) };
  });
  const unmarked = new Map([...labels].filter(([name]) => name !== LABELS.error));
  return {
    early: { labels, histograms: parts.map(({ early }) => early) },
    late: { labels: unmarked, histograms: parts.map(({ late }) => late).filter((late) => countOf(late) > 0) },
  };
}
