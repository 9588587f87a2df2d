import type { Check } from '../checks/check.js';
import { allowedShare } from '../checks/verdict.js';
import { readDuration } from '../core/duration.js';
import { counted, formatCount, formatMs, formatShare, quote, timeAndLimit } from '../core/format.js';
import type { Held } from '../core/reports/common.js';
import type { CheckedFlow } from './rule.js';

/** `31 of 200 runs (16%)`. */
export function shareText(part: number, whole: number, noun = 'run'): string {
  return `${formatCount(part)} of ${counted(whole, noun)} (${formatShare(part / whole)})`;
}

/** A time to promise, rounded up so that the promise would be kept. */
export function promiseText(ms: number): string {
  let shownMs = ms;
  while ((readDuration(formatMs(shownMs)) ?? ms) < ms) shownMs *= 1.001;
  return formatMs(shownMs);
}

/** `p95 leaves room for 5%`. */
export function roomText(percentile: number): string {
  return `p${percentile} leaves room for ${formatShare(allowedShare(percentile))}`;
}

/** `At least 100 of 1,000 runs (10%) took longer than 8s`, which is all that buckets can say. */
export function bucketsOverText(
  { over, overAtMost, runs, successfulOnly }: Held,
  limitMs: number | null,
  noun: string,
): string {
  const share = shareText(over, runs, successfulOnly ? `successful ${noun}` : noun);
  return `${over < overAtMost ? 'At least ' : ''}${share} took longer than ${formatMs(limitMs)}`;
}

/** Opens a sentence of `tune`, to say which runs it is about. Other commands need no opening. */
export function leadText({ tuning }: CheckedFlow): string {
  if (!tuning) return '';
  return tuning.after ? 'With the changes, ' : 'As recorded, ';
}

/** How a promise on a percentile was missed, and whether chance could explain that. */
export function missText(checked: CheckedFlow, { promise, source, limit, measured }: Check, held: Held): string {
  const { percentile } = checked.flow;
  const { over, runs, successfulOnly, withinChance, runsToSettle } = held;
  const isLatency = promise === 'latency';
  const settle = runsToSettle
    ? `about ${counted(runsToSettle, 'run')} would tell`
    : 'it is too near the line for more runs to tell';
  const chance = withinChance ? ` Chance alone could explain that; ${settle}.` : '';
  if (source === 'histograms')
    return `${bucketsOverText(held, limit, isLatency ? 'run' : 'first token')}, and ${roomText(percentile)}.${chance}`;
  const lead = leadText(checked);
  const [time, limitText] = timeAndLimit(measured, limit);
  const firstToken = lead ? 'first-token ' : 'First-token ';
  return (
    `${lead}${isLatency ? '' : firstToken}p${percentile}${successfulOnly ? ' of the successful runs' : ''} is ` +
    `${time} against a ${isLatency ? 'budget' : 'promise'} of ${limitText}: ` +
    `${shareText(over, runs)} took longer.${chance}`
  );
}

/** Histograms can say where runs are slow, and not why. */
export function histogramFix({ blamed }: Check): string {
  const where = blamed ? `Start with ${quote(blamed)}` : 'Find where with --by LABEL';
  return `${where}. \`budget analyze\` on a ledger or traces from there tells why.`;
}

/** `The slowest runs spend 4.1s of their 6s in the queue; the others 120ms.`, if that is most of what makes them slow. */
export function slowBecauseOf({ measured }: CheckedFlow, part: 'queue' | 'overhead', where: string): string | null {
  if (!measured?.analysis.slowRuns) return null;
  const { timeMs, latencyMs, others } = measured.analysis.slowRuns;
  const addedMs = timeMs[part] - others.timeMs[part];
  const setsApart = 2 * addedMs > latencyMs - others.latencyMs && addedMs > 0.1 * latencyMs;
  if (!setsApart && !(measured.analysis.verdict === 'over' && 2 * timeMs[part] > latencyMs)) return null;
  return `The slowest runs spend ${formatMs(timeMs[part])} of their ${formatMs(latencyMs)} ${where}; the others ${formatMs(others.timeMs[part])}.`;
}
