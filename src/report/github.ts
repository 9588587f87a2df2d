import type { Finding } from '../core/finding.js';
import { inertLog, printable } from '../core/format.js';
import type { Report } from '../core/reports/report.js';
import type { Page } from './page.js';
import { placeOf } from './wording.js';

/** GitHub Actions workflow commands: an annotation for each finding, at its line, and a notice for each verdict. */
export function renderGithub({ findings }: Report, page: Page): string {
  const verdicts = page.flatMap((block) =>
    block.type === 'verdict' ? [command('notice', { title: `budget: ${block.label}` }, [block.text])] : [],
  );
  return [...findings.map(annotationOf), ...verdicts].map((line) => `${line}\n`).join('');
}

function annotationOf(finding: Finding): string {
  const { severity, id, file, line, message, fix } = finding;
  const title = `${id} ${placeOf({ ...finding, file: undefined })}`.trim();
  return command(severity, { file: file?.replace(/^\.\//, ''), line, title }, [message, `Fix: ${fix}`]);
}

function command(name: string, properties: Record<string, string | number | undefined>, lines: string[]): string {
  const escaped = (text: string): string => inertLog(printable(text)).replaceAll('%', '%25');
  const listed = Object.entries(properties)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${escaped(String(value)).replaceAll(':', '%3A').replaceAll(',', '%2C')}`);
  return `::${name} ${listed.join(',')}::${lines.map(escaped).join('%0A')}`;
}
