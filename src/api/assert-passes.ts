import { AssertionError } from 'node:assert';
import { type Finding, failsGate } from '../core/finding.js';
import type { Report } from '../core/reports/report.js';
import { pageOf } from '../report/pages/page-of.js';
import type { RenderOptions } from '../report/render.js';
import { renderText } from '../report/text.js';

export type AssertOptions = Pick<RenderOptions, 'failOn'>;

export function assertPasses(report: Report, { failOn = 'error' }: AssertOptions): void {
  // A test is a gate, so a report that checked nothing does not pass.
  const asGate = (finding: Finding): Finding =>
    finding.id === 'no-budget' ? { ...finding, severity: 'error' } : finding;
  const findings = report.findings.map(asGate);
  if (findings.some((finding) => failsGate(finding, failOn)))
    throw new AssertionError({ message: renderText(pageOf({ ...report, findings }), { color: false, columns: 100 }) });
  // These two need no budget, so they have no finding for the lack of one.
  const isUnchecked =
    ['show', 'tune'].includes(report.command) && report.checks.every(({ promise }) => promise === 'failures');
  if (isUnchecked && failOn !== 'never')
    throw new AssertionError({
      message: `This report of ${report.command} checked no promise. Use analyze, with a budget.`,
    });
}
