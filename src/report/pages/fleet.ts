import type { FleetReport } from '../../core/reports/fleet.js';
import type { Page } from '../page.js';

export function fleetPage(report: FleetReport): Page {
  return [{ type: 'findings', findings: report.findings }];
}
