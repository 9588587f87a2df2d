import type { Report } from '../../core/reports/report.js';
import type { Page } from '../page.js';
import { analyzePage } from './analyze.js';
import { fleetPage } from './fleet.js';
import { planPage } from './plan.js';
import { showPage } from './show.js';
import { tunePage } from './tune.js';

export function pageOf(report: Report): Page {
  switch (report.command) {
    case 'plan':
      return planPage(report);
    case 'analyze':
      return analyzePage(report);
    case 'show':
      return showPage(report);
    case 'tune':
      return tunePage(report);
    case 'fleet':
      return fleetPage(report);
  }
}
