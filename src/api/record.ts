import { loadDesign } from '../design/load-design.js';
import { askedNames } from '../ledger/formats/dialects/asked-attributes.js';
import { recordCommand } from '../record/record-command.js';
import type { AnalyzeOptions } from './analyze.js';
import { loadRuns } from './load-runs.js';
import { checkPromises, ledgerList, mergeReading } from './options.js';

export interface RecordOptions extends AnalyzeOptions {
  /** A file that does not exist yet. Without it a name is chosen. */
  ledger?: string;
  onNotice: (text: string) => void;
}

/** Runs a command, and gives the path of a new ledger of its spans, ready to be analysed with the same options. */
export async function record(command: readonly string[], options: RecordOptions): Promise<string> {
  const { ledger, onNotice, ...analysis } = options;
  // Running an agent takes time and money, so a mistake in the flags or their files has to show first.
  checkPromises(analysis);
  const design = await loadDesign(analysis.design);
  const baselines = ledgerList(analysis.baseline);
  if (baselines.length > 0) await loadRuns(baselines, { ...analysis, by: undefined }, design);
  return recordCommand(command, { ledger, onNotice, attributes: askedNames(mergeReading(design?.reading, analysis)) });
}
