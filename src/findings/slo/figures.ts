import type { Location } from '../../core/input-error.js';
import type { Drift, Slo } from '../../core/reports/slo.js';

/** One promise over time, whether a ledger or a Prometheus server told of it. */
export interface SloFigures {
  promise?: 'ttft';
  limitMs: number | null;
  slo: Slo | null;
  drift: Drift | null;
  location?: Location;
}
