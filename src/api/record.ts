import { statSync } from 'node:fs';
import { parseConditions } from '../core/conditions.js';
import { InputError } from '../core/input-error.js';
import type { LedgerSource } from '../core/reading.js';
import { loadDesign } from '../design/load-design.js';
import { askedNames } from '../ledger/formats/dialects/asked-attributes.js';
import { STDIN } from '../ledger/sources/files.js';
import { recordCommand } from '../record/record-command.js';
import type { AnalyzeOptions } from './analyze.js';
import { loadRuns, requireRuns } from './load-runs.js';
import { checkPromises, ledgerList, mergeReading } from './options.js';
import { periodBefore } from './period.js';

export interface RecordOptions extends AnalyzeOptions {
  /** A file that does not exist yet. Without it a name is chosen. */
  ledger?: string;
  /** Told the files that the analysis will read, before the command runs. It may throw. */
  checkInputs: (files: (string | null)[]) => void;
  onNotice: (text: string) => void;
}

/** Runs a command, and gives the path of a new ledger of its spans, ready to be analysed with the same options. */
export async function record(command: readonly string[], options: RecordOptions): Promise<string> {
  const { ledger, onNotice, checkInputs, ...analysis } = options;
  // Running an agent takes time and money, so a mistake in the flags or their files has to show first.
  checkPromises(analysis);
  const design = await loadDesign(analysis.design);
  const reading = mergeReading(design?.reading, analysis);
  parseConditions(reading.where);
  const { sinceMs, untilMs } = periodBefore(Date.now(), analysis);
  if (untilMs <= sinceMs) throw new InputError('no run can end in that period', 'Put --until after --since.');
  const baselines = ledgerList(analysis.baseline).filter(canBeReadTwice);
  const before = baselines.length > 0 ? await loadRuns(baselines, { ...analysis, by: undefined }, design) : null;
  if (before) requireRuns(before, '--baseline');
  checkInputs([design?.file ?? null, ...(before?.rows.input.files ?? [])]);
  return recordCommand(command, { ledger, onNotice, attributes: askedNames(reading) });
}

/** A pipe that was read for a check would be empty for the analysis. */
function canBeReadTwice(source: LedgerSource): boolean {
  return typeof source === 'string' && source !== STDIN && !statSync(source, { throwIfNoEntry: false })?.isFIFO();
}
