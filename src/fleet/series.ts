import type { FleetSource } from '../core/reports/fleet.js';
import type { Histogram } from '../stats/merge-buckets.js';

/** By their names as Prometheus spells them. An empty label is the same as none, and is not kept. */
export type Labels = ReadonlyMap<string, string>;

/** Values that no other series has counted. */
export interface Series {
  labels: Labels;
  histograms: Histogram[];
}

/** A metric's recent past, which only a server has. */
export interface History {
  /** By the length of each window that the data covers in full. */
  last: Map<number, Series[]>;
  /** The whole window of each SLO, by its length. */
  whole: Map<number, Series[]>;
  /** The time before the window of drift. */
  earlier: Series[];
  /** How much of the SLO's window the data covers, at least. */
  coveredMs: number;
}

/** What the replicas say of one metric. */
export interface Family {
  /** As the source spells it. */
  name: string;
  series: Series[];
  /** How many series were summaries. */
  summaries: number;
  /** The values that lost their labels because a process ran out of series. */
  overflow: Series[];
  /** The most series that one process has of it. */
  mostSeries: number;
  /** Whether a promise is held against it. */
  isPromised?: boolean;
  history?: History;
  /** The runs of a window that are in no bucket: failures without a latency, and unmeasured runs. Each series is one bucket without bounds. */
  unmeasured?(windowMs: number): Series[];
}

/** By `familyOf` their names. */
export type Families = Map<string, Family>;

/** Equal for equal labels, in whatever order. */
export function labelsKey(labels: Labels): string {
  return JSON.stringify([...labels].sort((a, b) => (a[0] < b[0] ? -1 : 1)));
}

/** What files or a server hold of the metrics that are wanted. */
export interface Reading {
  families: Families;
  /** Of all the histograms there, to offer when none is the right one. */
  names: string[];
  source: FleetSource;
}
