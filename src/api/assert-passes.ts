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
  if (!findings.some((finding) => failsGate(finding, failOn))) return;
  throw new AssertionError({ message: renderText(pageOf({ ...report, findings }), { color: false, columns: 100 }) });
}
