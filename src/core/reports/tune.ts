import type { BaseReport } from './common.js';

export interface TuneReport extends BaseReport {
  command: 'tune';
}
