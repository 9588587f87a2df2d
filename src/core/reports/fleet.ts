import type { BaseReport } from './common.js';

export interface FleetReport extends BaseReport {
  command: 'fleet';
}
