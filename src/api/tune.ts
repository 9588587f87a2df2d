import { readFileSync } from 'node:fs';
import { type Design, hasPromise } from '../core/design.js';
import { aboutFile, InputError } from '../core/input-error.js';
import { REPORT_VERSION } from '../core/reports/common.js';
import type { FileChange, TuneReport } from '../core/reports/tune.js';
import { loadDesign } from '../design/load-design.js';
import { judgeWithFixes } from '../findings/judge.js';
import { parseChange } from '../tune/changes/text.js';
import { type TunedFlow, tuneFlows } from '../tune/tune-flows.js';
import { type FlowOptions, loadFlows } from './load-flows.js';
import { requireRuns } from './load-runs.js';
import type { DesignOptions, Ledgers } from './options.js';
import { replaceFile } from './write-file.js';

export interface TuneOptions extends DesignOptions, FlowOptions {
  /** Changes to replay together, like `timeout search/free 800ms`. Without any, the best are searched for. */
  changes?: readonly string[];
  /** Puts the changes, or else the advice, into the design file or the configuration that it imports. */
  write?: boolean;
  /** This guards a pipeline, so having no budget to check is an error. */
  gate?: boolean;
}

/** Replays the runs in some ledgers under changes, and says which to make. */
export async function tune(ledgers: Ledgers, options: TuneOptions = {}): Promise<TuneReport> {
  const asked = (options.changes ?? []).map(parseChange);
  const design = await loadDesign(options.design);
  if (options.write && !design?.file) {
    const fix = 'Name one with --design, or write a budget.yaml from the ledger with `budget init`.';
    throw new InputError('--write needs a design file to write to', fix);
  }
  const { runs, flows } = await loadFlows(ledgers, options, design);
  for (const { definition } of asked) if (definition.needsRuns) requireRuns(runs, `--try ${definition.verb}`);
  const tuned = tuneFlows(runs, flows, asked, options.write ?? false);
  if (asked.length === 0 && tuned.every(({ tuning }) => tuning.ladders.length === 0)) {
    requireRuns(runs, 'tuning a ledger without ladders');
  }
  const isGate = options.gate ?? false;
  const checked = tuned.map(({ recorded: { whole: flowRuns }, checks, tuning, stepsAsRun }) => ({
    flow: flowRuns.flow,
    checks,
    needsPromise: isGate,
    // Mere advice, with nothing promised or designed, fails on nothing.
    recorded:
      hasPromise(flowRuns.flow) || flowRuns.flow.steps.length > 0 ? { flowRuns, steps: stepsAsRun() } : undefined,
    // The advice has the fixes for the other promises already.
    replayable:
      !tuning.after && checks.some(({ promise, verdict }) => promise === 'line-item' && verdict === 'over')
        ? flowRuns
        : undefined,
    tuning,
  }));
  return {
    version: REPORT_VERSION,
    command: 'tune',
    design: design?.file ?? null,
    input: runs.rows.input,
    flows: tuned.map(({ tuning }) => tuning),
    ...(await judgeWithFixes(checked, { settings: design?.rules, isGate })),
    written: options.write && design ? await writeChanges(design, tuned) : null,
  };
}

/** Every file is edited before any is written, and if one cannot be written the others are put back. */
async function writeChanges(design: Design, tuned: readonly TunedFlow[]): Promise<FileChange[]> {
  const { editFiles } = await import('../tune/settings/write.js');
  const edited = editFiles(design, tuned, readText);
  for (const [i, { file, after }] of edited.entries()) {
    try {
      replaceFile(file, after);
    } catch (error) {
      for (const written of edited.slice(0, i)) replaceFile(written.file, written.before);
      throw error;
    }
  }
  return edited.map(({ file, diff, unreplayedSteps }) => ({ file, diff, unreplayedSteps }));
}

/** Bytes that are not UTF-8 would not survive being written back, so they are refused. */
function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    if (!(error instanceof TypeError)) throw aboutFile(error, file);
    throw new InputError('--write takes only UTF-8 text', 'Save the file as UTF-8.', { file });
  }
}
