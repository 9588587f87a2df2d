import { countOf } from '../../stats/buckets.js';
import { addAlike, bucketsOf, type Histogram } from '../../stats/merge-buckets.js';
import { familyOf, unitMsOf } from '../conventions.js';
import { isWanted, type Selection } from '../selection.js';
import { type Families, type Family, type Labels, labelsKey, type Series } from '../series.js';

/** A series as one file saw it at one moment. */
interface Snapshot {
  name: string;
  labels: Labels;
  histogram: Histogram;
  /** The scrape or the OTLP resource that it came from. */
  process: string;
  /** When its counts began, if the source says. `delta` counts began with the snapshot before. */
  since: 'delta' | string | null;
  /** 0 if the source does not say. */
  time: number;
}

/** A family that is still being read, with the snapshots of each of its series. */
type OpenFamily = Family & { streams: Map<string, Snapshot[]> };

/** A stream of deltas is added up each time it gets this long, so that a long file takes little memory. */
const MOST_DELTAS = 32;

/** Gathers snapshots so that each value is counted once. */
export class Snapshots {
  /** Of every histogram that was seen, wanted or not. */
  readonly names: Set<string> = new Set();
  /** The snapshots that a later one of the same process took the place of. */
  superseded = 0;
  private readonly wanted = new Map<string, boolean>();
  private readonly families = new Map<string, OpenFamily>();
  private readonly familyNames = new Map<string, string>();

  constructor(private readonly selection: Selection) {}

  wants(name: string): boolean {
    if (!this.wanted.has(name)) this.wanted.set(name, isWanted(name, this.selection));
    return this.wanted.get(name) === true;
  }

  unitMs(name: string, stated: string | undefined): number {
    return unitMsOf(name, stated, this.selection.unit);
  }

  addSummary(name: string): void {
    this.family(name).summaries++;
  }

  /** `identity` is what, beside the labels and `since`, two snapshots of one series have in common. */
  add(snapshot: Snapshot, identity: string): void {
    const { streams } = this.family(snapshot.name);
    const key = `${identity}\0${snapshot.since}\0${labelsKey(snapshot.labels)}`;
    const stream = streams.get(key);
    if (!stream) streams.set(key, [snapshot]);
    else if (snapshot.since === null) stream.push(snapshot);
    else if (snapshot.since !== 'delta') {
      this.superseded++;
      if (byTime(snapshot, stream[0]) > 0) stream[0] = snapshot;
    } else if (stream.push(snapshot) % MOST_DELTAS === 0) {
      const sums = addAlike(stream.map(({ histogram }) => histogram));
      streams.set(
        key,
        sums.map((histogram) => ({ ...snapshot, histogram })),
      );
    }
  }

  finish(): Families {
    const families: Families = new Map();
    for (const [key, { streams, ...family }] of this.families) {
      const ofProcess = new Map<string, Set<string>>();
      for (const stream of streams.values()) {
        const { process, labels } = stream[0];
        const known = (ofProcess.get(process) ?? new Set()).add(labelsKey(labels));
        ofProcess.set(process, known);
        family.mostSeries = Math.max(family.mostSeries, known.size);
        family.series.push(this.seriesOf(stream));
      }
      families.set(key, family);
    }
    return families;
  }

  /** Where running counts have no start time, a fall is a restart. So the snapshot before each fall counts, and so does the last. */
  private seriesOf(stream: Snapshot[]): Series {
    const kept =
      stream[0].since === null
        ? stream.sort(byTime).filter((snapshot, i) => !stream[i + 1] || sizeOf(stream[i + 1]) < sizeOf(snapshot))
        : stream;
    this.superseded += stream.length - kept.length;
    return { labels: stream[0].labels, histograms: kept.map(({ histogram }) => histogram) };
  }

  private family(name: string): OpenFamily {
    const key = this.familyNames.get(name) ?? familyOf(name);
    const family = this.families.get(key) ?? {
      name,
      series: [],
      summaries: 0,
      overflow: [],
      mostSeries: 0,
      streams: new Map(),
    };
    this.familyNames.set(name, key);
    this.families.set(key, family);
    // The spelling that sorts last is kept, so that the order of the files does not matter.
    if (name > family.name) family.name = name;
    return family;
  }
}

const sizeOf = ({ histogram }: Snapshot): number => countOf(bucketsOf(histogram));

const byTime = (a: Snapshot, b: Snapshot): number => (a.time && b.time && a.time - b.time) || sizeOf(a) - sizeOf(b);
