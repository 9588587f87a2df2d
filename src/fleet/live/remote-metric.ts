import { HOUR_MS } from '../../core/duration.js';
import { tidy } from '../../core/format.js';
import { groupBy } from '../../core/lists.js';
import { type Buckets, fromRunningTotals, withSum } from '../../stats/buckets.js';
import { parseBound } from '../files/sample.js';
import type { Matcher } from '../matcher.js';
import { EVERY_VALUE, promDuration, promLabel, selector } from '../promql.js';
import { type Labels, labelsKey, type Series } from '../series.js';
import type { QueryResult, Server } from './server.js';

/** One classic histogram on a server, which does the summing. */
export class RemoteMetric {
  private readonly buckets: string;
  private readonly counters: string;
  private readonly by: string;

  constructor(
    private readonly server: Server,
    private readonly name: string,
    private readonly unitMs: number,
    private readonly match: readonly Matcher[],
    /** The labels to keep apart. */
    labels: readonly string[],
  ) {
    this.buckets = selector(`${name}_bucket`, match);
    this.counters = selector(`${name}_bucket`, [...match, EVERY_VALUE]);
    this.by = ['le', ...labels].map(promLabel).join(', ');
  }

  /** All values of a long window. A series whose boundaries changed in it has no exact count. */
  async whole(windowMs: number): Promise<Series[]> {
    const window = promDuration(windowMs);
    const range = `${this.buckets}[${window}]`;
    const changed = `count_over_time(${range}) + 1 < ignoring (le) group_left () count_over_time(${this.counters}[${window}])`;
    const gained = (suffix: string): Promise<Map<string, QueryResult[]>> =>
      this.ask('sum', gainOf(`${selector(this.name + suffix, this.match)}[${window}]`, this.counters, window));
    const [series, sums, counts] = await Promise.all([
      this.sum(gainOf(range, this.counters, window, changed), range),
      gained('_sum'),
      gained('_count'),
    ]);
    return series.map(({ labels, histograms: [buckets] }) => {
      const [sum, count] = [sums, counts].map((answers) => answers.get(labelsKey(labels))?.[0].value ?? Number.NaN);
      return { labels, histograms: [withSum(buckets, sum * this.unitMs, count)] };
    });
  }

  /** The values of a window as the exported rules see them. */
  during(windowMs: number, offsetMs = 0): Promise<Series[]> {
    const offset = offsetMs > 0 ? ` offset ${promDuration(offsetMs)}` : '';
    const range = `${this.buckets}[${promDuration(windowMs)}]${offset}`;
    return this.sum(`increase(${range})`, range);
  }

  /** Whether there is data from the start of the last `windowMs`, or from shortly before it. */
  async covers(windowMs: number): Promise<boolean> {
    const window = promDuration(windowMs);
    return (await this.server.query(`count(last_over_time(${this.counters}[${window}] offset ${window}))`)).length > 0;
  }

  async mostSeries(): Promise<number> {
    const [most] = await this.server.query(`max(count by (job, instance) (${this.counters}))`);
    return most?.value ?? 0;
  }

  /** A sum is too low at a boundary that a series lacks, or lacked for some of the `range`. Such a boundary is dropped. */
  private async sum(expression: string, range: string): Promise<(Series & { histograms: [Buckets] })[]> {
    const [sums, series, samples] = await Promise.all([
      this.ask('sum', expression),
      this.ask('count', `count_over_time(${range})`),
      this.ask('sum', `count_over_time(${range})`),
    ]);
    return [...sums].flatMap(([key, answers]) => {
      const [totals, seriesAt, samplesAt] = [sums, series, samples].map((groups) =>
        this.byBound(groups.get(key) ?? []),
      );
      if (!totals.has(Number.POSITIVE_INFINITY)) return [];
      const missing = (counts: Map<number, number>, boundMs: number): number =>
        (counts.get(Number.POSITIVE_INFINITY) ?? 0) - (counts.get(boundMs) ?? 0);
      // Under remote write, the last sample of each series may still be on its way.
      const isShared = (boundMs: number): boolean =>
        missing(seriesAt, boundMs) <= 0 && missing(samplesAt, boundMs) <= (seriesAt.get(boundMs) ?? 0);
      const histogram = fromRunningTotals([...totals].filter(([boundMs]) => isShared(boundMs)));
      return [{ labels: withoutBound(answers[0].labels), histograms: [histogram] }];
    });
  }

  private async ask(operator: 'sum' | 'count', expression: string): Promise<Map<string, QueryResult[]>> {
    const answers = await this.server.query(`${operator} by (${this.by}) (${expression})`);
    return groupBy(answers, ({ labels }) => labelsKey(withoutBound(labels)));
  }

  /** `le="1"` and `le="1.0"` are one boundary. */
  private byBound(answers: readonly QueryResult[]): Map<number, number> {
    const values = new Map<number, number>();
    for (const { labels, value } of answers) {
      const boundMs = tidy(parseBound(labels.get('le')) * this.unitMs);
      if (!Number.isNaN(boundMs)) values.set(boundMs, (values.get(boundMs) ?? 0) + value);
    }
    return values;
  }
}

/**
 * What each series of a `range` gained. `increase` misses what a series held when it was first scraped, so one that
 * began in the window, never restarted and is not among the `inexact` counts with its last value, which is exact.
 */
function gainOf(range: string, counters: string, window: string, ...inexact: string[]): string {
  const before = `last_over_time(${counters}[${promDuration(HOUR_MS)}] offset ${window})`;
  const others = [before, `resets(${range}) > 0`, ...inexact].map((series) => ` unless ignoring (le) (${series})`);
  return `(last_over_time(${range})${others.join('')}) or increase(${range})`;
}

/** What a counter gained in a window, by some labels. Each series is one bucket without bounds. */
export async function countedIn(server: Server, counter: string, by: string[], windowMs: number): Promise<Series[]> {
  const window = promDuration(windowMs);
  const gain = gainOf(`${counter}[${window}]`, counter, window);
  const answers = await server.query(`sum by (${by.map(promLabel).join(', ')}) (${gain})`);
  return answers.map(({ labels, value }) => ({ labels, histograms: [{ boundsMs: [], totals: [value] }] }));
}

const withoutBound = (labels: Labels): Labels => new Map([...labels].filter(([name]) => name !== 'le'));
