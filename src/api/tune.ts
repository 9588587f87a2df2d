import { REPORT_VERSION } from '../core/reports/common.js';
import type { TuneReport } from '../core/reports/tune.js';
import { loadDesign } from '../design/load-design.js';
import { judge } from '../findings/judge.js';
import { parseChange } from '../tune/changes/text.js';
import { tuneFlows } from '../tune/tune-flows.js';
import { type FlowOptions, loadFlows, requireRuns } from './load-flows.js';
import type { DesignOptions, Ledgers } from './options.js';

export interface TuneOptions extends DesignOptions, Omit<FlowOptions, 'by'> {
  /** Changes to replay together, like `timeout search/free 800ms`. Without any, the best are searched for. */
  changes?: readonly string[];
  /** This guards a pipeline, so having no budget to check is an error. */
  gate?: boolean;
}

/** Replays the runs in some ledgers under changes, and says which to make. */
export async function tune(ledgers: Ledgers, options: TuneOptions = {}): Promise<TuneReport> {
  const asked = (options.changes ?? []).map(parseChange);
  const design = await loadDesign(options.design);
  const { runs, flows } = await loadFlows(ledgers, options, design);
  for (const { definition } of asked) if (definition.needsRuns) requireRuns(runs, `--try ${definition.verb}`);
  const tuned = tuneFlows(runs, flows, asked);
  if (asked.length === 0 && tuned.every(({ tuning }) => tuning.ladders.length === 0)) {
    requireRuns(runs, 'tuning a ledger without ladders');
  }
  const isGate = options.gate ?? false;
  const checked = tuned.map(({ recorded, checks, tuning }) => ({
    flow: recorded.whole.flow,
    checks,
    needsPromise: isGate,
    tuning,
  }));
  return {
    version: REPORT_VERSION,
    command: 'tune',
    design: design?.file ?? null,
    input: runs.rows.input,
    flows: tuned.map(({ tuning }) => tuning),
    ...judge(checked, { settings: design?.rules, isGate }),
  };
}
