import type { BaseReport } from './common.js';

export interface AnalyzeReport extends BaseReport {
  command: 'analyze';
}
