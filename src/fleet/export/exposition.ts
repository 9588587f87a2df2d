import { SECOND_MS } from '../../core/duration.js';
import { tidy, unicodeEscape } from '../../core/format.js';
import { bucketValues, countOf } from '../../stats/buckets.js';
import { type Convention, prometheusName } from '../conventions.js';

/** The values of one series. An empty label is left out. */
export interface Observed {
  labels: Record<string, string>;
  valuesMs: Float64Array;
}

/** The format has no escape for the other control characters, which a terminal would obey, so they are spelt out. */
const escaped = (text: string): string =>
  text
    .replace(/(?![\n\t])\p{Cc}/gu, unicodeEscape)
    .replace(/[\\"]/g, '\\$&')
    .replaceAll('\n', '\\n');

const pairsOf = (labels: Observed['labels']): string[] =>
  Object.entries(labels).flatMap(([label, value]) => (value ? [`${label}="${escaped(value)}"`] : []));

const familyText = (name: string, type: string, help: string, series: string[]): string =>
  series.length > 0 ? `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${series.join('')}` : '';

/** One counter as Prometheus text. Empty if it counted nothing. */
export function counterText(
  name: string,
  help: string,
  counts: { labels: Observed['labels']; count: number }[],
): string {
  const series = counts
    .filter(({ count }) => count > 0)
    .map(({ labels, count }) => `${name}{${pairsOf(labels).join(',')}} ${count}\n`);
  return familyText(name, 'counter', help, series);
}

/** One histogram as Prometheus text, with the conventions' boundaries and the `limitsMs`. Empty without values. */
export function histogramText(
  convention: Convention,
  help: string,
  limitsMs: readonly (number | undefined)[],
  observed: readonly Observed[],
): string {
  const name = prometheusName(convention);
  const boundsMs = [...new Set([...convention.boundsMs, ...limitsMs.filter((ms) => ms !== undefined)])].sort(
    (a, b) => a - b,
  );
  const les = [...boundsMs.map((ms) => String(tidy(ms / SECOND_MS))), '+Inf'];
  const series = observed
    .filter(({ valuesMs }) => valuesMs.length > 0)
    .map(({ labels, valuesMs }) => {
      const pairs = pairsOf(labels);
      const own = pairs.length > 0 ? `{${pairs.join(',')}}` : '';
      const buckets = bucketValues(valuesMs, boundsMs);
      const sumSeconds = tidy(valuesMs.reduce((total, ms) => total + ms, 0) / SECOND_MS);
      return [
        ...les.map((le, i) => `${name}_bucket{${[...pairs, `le="${le}"`].join(',')}} ${buckets.totals[i]}\n`),
        `${name}_sum${own} ${sumSeconds}\n`,
        `${name}_count${own} ${countOf(buckets)}\n`,
      ].join('');
    });
  return familyText(name, 'histogram', help, series);
}
