import type { FleetSource } from '../core/reports/fleet.js';
import type { Families } from './series.js';

/** What files or a server hold of the metrics that are wanted. */
export interface Reading {
  families: Families;
  /** Of all the histograms there, to offer when none is the right one. */
  names: string[];
  source: FleetSource;
}
