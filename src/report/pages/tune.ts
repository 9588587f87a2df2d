import type { TuneReport } from '../../core/reports/tune.js';
import type { Page } from '../page.js';

export function tunePage(report: TuneReport): Page {
  return [{ type: 'findings', findings: report.findings }];
}
