import type { Finding } from '../core/finding.js';
import type { Report } from '../core/reports/report.js';

/** One thing that a report checked, with the findings against it. */
export interface PromiseCase {
  flow: string;
  name: string;
  measuredMs?: number | null;
  findings: Finding[];
}

/** A case for each check, and one for each other kind of finding, so that no finding goes unreported. */
export function promiseCases({ command, checks, findings }: Report): PromiseCase[] {
  const cases = new Map<string, PromiseCase>();
  const open = (flow: string, name: string, measuredMs?: number | null): PromiseCase => {
    const key = `${flow}\0${name}`;
    const opened = cases.get(key) ?? { flow, name, measuredMs, findings: [] };
    cases.set(key, opened);
    return opened;
  };
  // Every flow is checked for failures, which nobody promised, so that check is a case only when it has a finding.
  for (const { flow, name, promise, measured } of checks)
    if (promise !== 'failures') open(flow, name, promise === 'cost' ? null : measured);
  for (const finding of findings) {
    const { flow, check, id, step, rung } = finding;
    open(flow ?? 'all', check ?? [id, step, rung].filter(Boolean).join(' ')).findings.push(finding);
  }
  return cases.size > 0 ? [...cases.values()] : [{ flow: 'all', name: command, findings: [] }];
}
