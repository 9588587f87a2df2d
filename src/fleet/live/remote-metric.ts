import { HOUR_MS } from '../../core/duration.js';
import { fromRunningTotals, tidyBound } from '../../stats/buckets.js';
import { parseBound } from '../files/sample.js';
import type { Matcher } from '../matcher.js';
import { EVERY_VALUE, promDuration, promLabel, selector } from '../promql.js';
import { groupBy, type Labels, labelsKey, type Series } from '../series.js';
import type { Answer, Server } from './server.js';

/** One classic histogram on a server, which does the summing. */
export class RemoteMetric {
  private readonly buckets: string;
  private readonly counters: string;
  private readonly by: string;

  constructor(
    private readonly server: Server,
    name: string,
    private readonly unitMs: number,
    match: readonly Matcher[],
    /** The labels to keep apart. */
    labels: readonly string[],
  ) {
    this.buckets = selector(`${name}_bucket`, match);
    this.counters = selector(`${name}_bucket`, [...match, EVERY_VALUE]);
    this.by = ['le', ...labels].map(promLabel).join(', ');
  }

  /**
   * All values of a long window. `increase` misses what a series held when it was first scraped, so one that began
   * in the window and never restarted counts with its last value, which is exact.
   */
  whole(windowMs: number): Promise<Series[]> {
    const window = promDuration(windowMs);
    const range = `${this.buckets}[${window}]`;
    const before = `last_over_time(${this.buckets}[${promDuration(HOUR_MS)}] offset ${window})`;
    return this.sum(
      `(last_over_time(${range}) unless ${before} unless ignoring (le) resets(${range}) > 0) or increase(${range})`,
    );
  }

  /** The values of a window as the exported rules see them. */
  during(windowMs: number, offsetMs = 0): Promise<Series[]> {
    const offset = offsetMs > 0 ? ` offset ${promDuration(offsetMs)}` : '';
    return this.sum(`increase(${this.buckets}[${promDuration(windowMs)}]${offset})`);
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

  /** A sum at a boundary that some series lack is too low, so the series are counted as well, and it is dropped. */
  private async sum(expression: string): Promise<Series[]> {
    const [sums, counts] = await Promise.all(
      ['sum', 'count'].map((operator) => this.server.query(`${operator} by (${this.by}) (${expression})`)),
    );
    const keyOf = ({ labels }: Answer): string => labelsKey(withoutBound(labels));
    const countsByKey = groupBy(counts, keyOf);
    return [...groupBy(sums, keyOf)].flatMap(([key, answers]) => {
      const [totals, series] = [answers, countsByKey.get(key) ?? []].map((some) => this.byBound(some));
      const all = series.get(Number.POSITIVE_INFINITY);
      if (all === undefined) return [];
      const shared = [...totals].filter(([boundMs]) => (series.get(boundMs) ?? 0) >= all);
      return [{ labels: withoutBound(answers[0].labels), histograms: [fromRunningTotals(shared)] }];
    });
  }

  /** `le="1"` and `le="1.0"` are one boundary. */
  private byBound(answers: readonly Answer[]): Map<number, number> {
    const values = new Map<number, number>();
    for (const { labels, value } of answers) {
      const boundMs = tidyBound(parseBound(labels.get('le')) * this.unitMs);
      if (!Number.isNaN(boundMs)) values.set(boundMs, (values.get(boundMs) ?? 0) + value);
    }
    return values;
  }
}

const withoutBound = (labels: Labels): Labels => new Map([...labels].filter(([name]) => name !== 'le'));
