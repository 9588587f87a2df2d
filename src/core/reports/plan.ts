import type { BaseReport } from './common.js';

export interface PlanReport extends BaseReport {
  command: 'plan';
}
