import { unicodeEscape } from '../core/format.js';
import type { Report } from '../core/reports/report.js';

/** What a terminal or a CI runner would obey. These can only stand inside strings, where an escape means the same. */
const LIVE_CHARACTERS = /[\u007f-\u009f\p{Bidi_Control}]|#(?=#(?:vso)?\[)/gu;

export function renderJson(report: Report): string {
  return `${JSON.stringify(report, null, 2).replace(LIVE_CHARACTERS, unicodeEscape)}\n`;
}
