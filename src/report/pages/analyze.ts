import type { AnalyzeReport } from '../../core/reports/analyze.js';
import type { Page } from '../page.js';

export function analyzePage(report: AnalyzeReport): Page {
  return [{ type: 'findings', findings: report.findings }];
}
