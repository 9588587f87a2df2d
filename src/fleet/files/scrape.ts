import { quote, tidy } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { MIB } from '../../ledger/limits.js';
import { fromRunningTotals, withSum } from '../../stats/buckets.js';
import { COUNTERS } from '../conventions.js';
import { type Labels, labelsKey } from '../series.js';
import { parseBound, parseLabels, parseSample, type Sample, unquoted } from './sample.js';
import type { Snapshots } from './snapshots.js';

const MOST_LINE_LENGTH = MIB;
const SCRAPE_AGAIN = 'Give the text of a /metrics page or OTLP/JSON metrics; for a ledger, use `budget analyze`.';

interface ScrapedSeries {
  labels: Labels;
  line: number;
  created: string | null;
  isSummary: boolean;
  /** Running totals by timestamp, then by the `le` as written. */
  points: Map<number, Map<string, number>>;
  /** The `_sum` and the `_count`, by timestamp. */
  sum: Map<number, number>;
  count: Map<number, number>;
}

/** Reads Prometheus or OpenMetrics text. Several scrapes may follow one another, as `cat` joins them. */
export async function readScrapes(blocks: AsyncIterable<Buffer>, file: string, snapshots: Snapshots): Promise<void> {
  const reader = new ScrapeReader(file, snapshots);
  const decoder = new TextDecoder();
  let rest = '';
  for await (const block of blocks) {
    const lines = (rest + decoder.decode(block, { stream: true })).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) reader.read(line);
    if (rest.length > MOST_LINE_LENGTH) reader.read(rest);
  }
  reader.read(rest);
  reader.endScrape();
}

class ScrapeReader {
  private line = 0;
  private scrapes = 0;
  private readonly metrics = new Map<string, Map<string, ScrapedSeries>>();
  private readonly units = new Map<string, string>();
  private readonly types = new Map<string, string>();

  constructor(
    private readonly file: string,
    private readonly snapshots: Snapshots,
  ) {}

  read(text: string): void {
    this.line++;
    if (text.length > MOST_LINE_LENGTH) this.refuse('this line is longer than 1 MiB, which is the limit');
    const line = text.trim();
    if (line.startsWith('#')) this.readComment(line);
    else if (line) this.readSample(parseSample(line) ?? this.refuse(`${quote(line)} is not a Prometheus sample`));
  }

  endScrape(): void {
    const process = `${this.file}\0${this.scrapes++}`;
    for (const [name, metric] of this.metrics) {
      for (const series of metric.values()) this.addSnapshots(name, series, process);
    }
    this.metrics.clear();
  }

  private readComment(line: string): void {
    const [, keyword, written, value] = /^#\s*(TYPE|UNIT)\s+(".*"|\S+)\s+(\S+)$/.exec(line) ?? [];
    if (line === '# EOF') this.endScrape();
    if (!keyword) return;
    const name = unquoted(written);
    if (this.metrics.has(name)) this.endScrape();
    (keyword === 'TYPE' ? this.types : this.units).set(name, value);
  }

  private readSample(sample: Sample): void {
    const [, stem, suffix] = /^(.*)_(bucket|created|count|sum)$/s.exec(sample.name) ?? [];
    const name = stem ?? sample.name;
    if (suffix === 'bucket') this.snapshots.names.add(name);
    if (!COUNTERS.includes(name) && !this.snapshots.wants(name)) return;
    const labels = parseLabels(sample.labelText) ?? this.refuse(`the labels ${quote(sample.labelText)} cannot be read`);
    const le = labels.get('le');
    labels.delete('le');
    const isSummary = labels.delete('quantile') || this.types.get(name) === 'summary';
    if (suffix === 'bucket') this.addBucket(name, labels, le ?? '', sample);
    else if (COUNTERS.includes(name)) this.addBucket(name, labels, '+Inf', sample);
    else if (suffix === 'created') this.series(name, labels).created = String(Number(sample.valueText));
    else if (isSummary) this.series(name, labels).isSummary = true;
    else if (suffix === 'sum' || suffix === 'count') this.addTotal(name, labels, suffix, sample);
  }

  private addTotal(name: string, labels: Labels, suffix: 'sum' | 'count', { valueText, time }: Sample): void {
    if (this.series(name, labels)[suffix].has(time)) this.endScrape();
    this.series(name, labels)[suffix].set(time, Number(valueText));
  }

  private addBucket(name: string, labels: Labels, le: string, { valueText, time }: Sample): void {
    const total = Number(valueText);
    if (!(parseBound(le) > Number.NEGATIVE_INFINITY)) this.refuse(`le=${quote(le)} is not a bucket's boundary`);
    if (!(total >= 0 && total <= Number.MAX_SAFE_INTEGER)) this.refuse(`${quote(valueText)} is not a bucket's count`);
    let series = this.series(name, labels);
    if (series.points.get(time)?.has(le)) {
      this.endScrape();
      series = this.series(name, labels);
    }
    series.points.set(time, (series.points.get(time) ?? new Map()).set(le, total));
  }

  private series(name: string, labels: Labels): ScrapedSeries {
    const metric = this.metrics.get(name) ?? new Map<string, ScrapedSeries>();
    const key = labelsKey(labels);
    const series = metric.get(key) ?? {
      labels,
      line: this.line,
      created: null,
      isSummary: false,
      points: new Map(),
      sum: new Map(),
      count: new Map(),
    };
    this.metrics.set(name, metric.set(key, series));
    return series;
  }

  private addSnapshots(name: string, series: ScrapedSeries, scrape: string): void {
    const { labels, line, created, isSummary, points } = series;
    // A count without buckets is a summary in all but name: its runs are in no histogram.
    if (points.size === 0 && (isSummary || [...series.count.values()].some(Boolean))) this.snapshots.addSummary(name);
    // A federated page holds many processes.
    const process = `${scrape}\0${labels.get('job')}\0${labels.get('instance')}`;
    for (const [time, totals] of points) {
      const unitMs = COUNTERS.includes(name) ? 1 : this.snapshots.unitMs(name, this.units.get(name));
      const pairs = [...totals].map(([le, total]) => [tidy(parseBound(le) * unitMs), total] as const);
      if (pairs.every(([boundMs]) => Number.isFinite(boundMs))) {
        const fix = 'The scrape is probably cut short: take it again.';
        throw new InputError(`${name} has no bucket le="+Inf"`, fix, { file: this.file, line });
      }
      const histogram = withSum(
        fromRunningTotals(pairs),
        Number(series.sum.get(time)) * unitMs,
        series.count.get(time),
      );
      const snapshot = { name, labels, histogram, process, since: created, time };
      this.snapshots.add(snapshot, created === null ? scrape : '');
    }
  }

  private refuse(problem: string): never {
    throw new InputError(problem, SCRAPE_AGAIN, { file: this.file, line: this.line });
  }
}
