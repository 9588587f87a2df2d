import type { PlanReport } from '../../core/reports/plan.js';
import type { Page } from '../page.js';

export function planPage(report: PlanReport): Page {
  return [{ type: 'findings', findings: report.findings }];
}
