import XMLBuilder from 'fast-xml-builder';
import { ALL_RUNS } from '../core/design.js';
import { type FailOn, type Finding, failsGate } from '../core/finding.js';
import { inertLog, printable } from '../core/format.js';
import type { Report } from '../core/reports/report.js';
import { placeOf } from './wording.js';

/** One thing that a report checked, with the findings against it. */
interface PromiseCase {
  flow: string;
  name: string;
  measuredMs?: number | null;
  findings: Finding[];
}

/** JUnit XML with a case for each promise. A case fails just when one of its findings fails the gate. */
export function renderJunit(report: Report, failOn: FailOn): string {
  const cases = promiseCases(report).map((promise) => caseOf(promise, failOn));
  const counts = { '@tests': cases.length, '@failures': cases.filter(({ failure }) => failure).length, '@errors': 0 };
  const builder = new XMLBuilder({
    format: true,
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    suppressEmptyNode: true,
    suppressBooleanAttributes: false,
  });
  return inertLog(
    builder.build({
      '?xml': { '@version': '1.0', '@encoding': 'UTF-8' },
      testsuites: {
        '@name': 'budget',
        ...counts,
        testsuite: { '@name': `budget ${report.command}`, ...counts, '@skipped': 0, testcase: cases },
      },
    }),
  );
}

function caseOf({ flow, name, measuredMs, findings }: PromiseCase, failOn: FailOn): Record<string, unknown> {
  const failing = findings.filter((finding) => failsGate(finding, failOn));
  const others = findings.filter((finding) => !failing.includes(finding));
  // The builder escapes markup, but lets through the control characters that XML forbids.
  return {
    '@name': printable(name),
    '@classname': printable(`budget.${flow}`),
    '@time': ((measuredMs ?? 0) / 1000).toFixed(3),
    failure:
      failing.length > 0
        ? { '@type': failing[0].id, '@message': printable(failing[0].message), '#text': textOf(failing) }
        : undefined,
    'system-out': others.length > 0 ? textOf(others) : undefined,
  };
}

function textOf(findings: Finding[]): string {
  return findings
    .flatMap((finding) => [
      `${finding.severity} ${finding.id} ${placeOf(finding)}`.trim(),
      finding.message,
      `Fix: ${finding.fix}`,
    ])
    .map(printable)
    .join('\n');
}

/** A case for each check, and one for each other kind of finding, so that no finding goes unreported. */
function promiseCases({ command, checks, findings }: Report): PromiseCase[] {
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
    open(flow ?? ALL_RUNS, check ?? [id, step, rung].filter(Boolean).join(' ')).findings.push(finding);
  }
  return cases.size > 0 ? [...cases.values()] : [{ flow: ALL_RUNS, name: command, findings: [] }];
}
