import { join } from 'node:path';
import { analyze } from '../../src/api/analyze.js';
import { folderWith } from './cli.js';
import { jsonl } from './ledgers.js';

/** Analyses rows, or the text or bytes of a file, through the library. */
export async function analyzed(ledger, options = {}, files = {}) {
  const folder = folderWith({ ledger: Array.isArray(ledger) ? jsonl(ledger) : ledger, ...files });
  const design = 'budget.yaml' in files && join(folder, 'budget.yaml');
  const baseline = 'baseline' in files ? [join(folder, 'baseline')] : undefined;
  const report = await analyze([join(folder, 'ledger')], { design, baseline, ...options });
  const [flow] = report.flows;
  return {
    ...flow,
    report,
    input: report.input,
    ids: report.findings.map(({ id }) => id),
    finding: (id) => report.findings.find((finding) => finding.id === id),
    step: (name) => flow.steps.find((step) => step.name === name),
  };
}

/** The message and fix of the error that a ledger is refused with. */
export async function refusal(ledger, options, files) {
  const error = await analyzed(ledger, options, files).then(
    () => new Error('The ledger was accepted.'),
    (caught) => caught,
  );
  if (error.name !== 'InputError') throw error;
  return `${error.message} | ${error.fix}`;
}

export function csv(rows, delimiter = ',') {
  const keys = [...new Set(rows.flatMap(Object.keys))];
  const cell = (value) =>
    /["\n\r]/.test(value) || value.includes(delimiter) ? `"${value.replaceAll('"', '""')}"` : value;
  const lines = [keys, ...rows.map((row) => keys.map((key) => String(row[key] ?? '')))];
  return `${lines.map((cells) => cells.map(cell).join(delimiter)).join('\n')}\n`;
}
