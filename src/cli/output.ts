import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { type Command, Option } from 'commander';
import { replaceFile } from '../api/write-file.js';
import { type FailOn, failsGate } from '../core/finding.js';
import { listed } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { Report } from '../core/reports/report.js';
import { FORMATS, type FormatName, render } from '../report/render.js';
import { repeatedOption } from './options.js';
import { printNotice, printResult, usesColor } from './terminal.js';

const FORMAT_NAMES = Object.keys(FORMATS) as FormatName[];
const WIDEST_COLUMNS = 100;

export interface OutputFlags {
  format?: FormatName;
  json?: boolean;
  out?: string[];
  failOn?: FailOn;
}

/** Adds the flags of a command that gives a report and judges it. */
export function addOutputFlags(command: Command): Command {
  const failOn = new Option('--fail-on <severity>', 'what exits with 1').choices(['error', 'warning', 'never']);
  return addViewFlags(command).addOption(failOn);
}

/** Adds the flags that say how and where a report is written. */
export function addViewFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .addOption(new Option('--format <format>', 'of standard output').choices(FORMAT_NAMES))
    .addOption(new Option('--json', 'short for --format json').conflicts('format'))
    .addOption(repeatedOption('--out <file>', 'also write this file, in the format of its extension'))
    .hook('preAction', (self) => self.opts<OutputFlags>().out?.forEach(formatOf));
}

/** Whether the flags show that this run guards a pipeline, where checking nothing must not pass. */
export function isGate({ format, out = [], failOn }: OutputFlags): boolean {
  const formats: unknown[] = [format, ...out.map(formatOf)];
  return failOn === 'error' || formats.includes('junit') || formats.includes('github');
}

/** Prints the report, writes the `--out` files and sets the exit code. `inputs` are the files that must not be replaced. */
export async function emit(report: Report, flags: OutputFlags, inputs: readonly (string | null)[]): Promise<void> {
  const { out = [], failOn = 'error' } = flags;
  const { stdout } = process;
  for (const file of out) refuseInput(file, inputs);
  for (const file of out) writeWhole(file, await render(report, formatOf(file), { failOn }));
  const style = { color: usesColor(stdout), columns: Math.min(stdout.columns || 80, WIDEST_COLUMNS), failOn };
  process.exitCode = report.findings.some((finding) => failsGate(finding, failOn)) ? 1 : 0;
  printResult(await render(report, flags.json ? 'json' : (flags.format ?? 'text'), style));
}

function formatOf(file: string): FormatName {
  const extensionsOf = (name: FormatName): string[] => FORMATS[name].extensions;
  const format = FORMAT_NAMES.find((name) => extensionsOf(name).includes(extname(file).toLowerCase()));
  if (format) return format;
  const fix = `The extensions are ${listed(FORMAT_NAMES.flatMap(extensionsOf))}.`;
  throw new InputError('--out cannot tell the format from this name', fix, { file });
}

/** Compares the files themselves, so that a link or another spelling of the path is caught too. */
export function refuseInput(file: string, inputs: readonly (string | null)[]): void {
  const target = identityOf(file);
  if (target !== null && inputs.some((input) => input !== null && identityOf(input) === target)) {
    throw new InputError('--out would replace a file that was read', 'Choose another name or folder.', { file });
  }
}

function identityOf(file: string): string | null {
  try {
    const { dev, ino } = statSync(file === '-' ? '/dev/stdin' : file, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return null;
  }
}

/** The file appears whole or not at all. */
export function writeWhole(file: string, text: string): void {
  replaceFile(file, text);
  printNotice(`Wrote ${file}`);
}
