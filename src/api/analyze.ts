import { checkAnalysis } from '../analysis/check-runs.js';
import { hasRows, selectFlows, sortOut } from '../analysis/flows.js';
import { byName } from '../analysis/match-design.js';
import { measureFlow } from '../analysis/measure-flow.js';
import { coverageOf } from '../analysis/over-time.js';
import type { Design } from '../core/design.js';
import type { AnalyzeReport } from '../core/reports/analyze.js';
import { REPORT_VERSION } from '../core/reports/common.js';
import type { RunTable } from '../core/run-table.js';
import { loadDesign } from '../design/load-design.js';
import { judgeWithFixes } from '../findings/judge.js';
import { type FlowOptions, loadFlows } from './load-flows.js';
import { loadRuns, requireRuns } from './load-runs.js';

import { type DesignOptions, type Ledgers, ledgerList, withPromises } from './options.js';

export interface AnalyzeOptions extends DesignOptions, FlowOptions {
  /** Ledgers from before a change, to compare with. */
  baseline?: Ledgers;
  /** A column to break the figures down by. */
  by?: string;
  /** Whatever wrote the ledgers has exited, so a run without an end is not in flight. */
  complete?: boolean;
  /** This guards a pipeline, so checking nothing is an error rather than a warning. */
  gate?: boolean;
}

/** Measures the runs in some ledgers, and holds them against their budget. */
export async function analyze(ledgers: Ledgers, options: AnalyzeOptions = {}): Promise<AnalyzeReport> {
  const design = await loadDesign(options.design);
  const { runs, flows } = await loadFlows(ledgers, options, design);
  const baselines = ledgerList(options.baseline);
  const before = baselines.length > 0 ? await loadBaseline(baselines, runs, options, design) : null;
  const baselineFlows = before ? selectFlows(before, design?.flows ?? [], (flow) => withPromises(flow, options)) : [];
  const baselineNamed = byName(baselineFlows, ({ flow }) => flow.name);
  // Where one side names no flows, a lone flow on the other is the same one.
  const isLone = flows.length === 1 && baselineFlows.length === 1 && !(runs.rows.flow && before?.rows.flow);
  const coverage = coverageOf(flows);
  const currentNamed = byName(flows, ({ flow }) => flow.name);
  // A flow that only the baseline has may have crashed before it logged anything.
  const lost = isLone ? [] : baselineFlows.filter(({ flow, hasRuns }) => hasRuns && !currentNamed(flow.name));
  const checked = [...flows, ...lost.map(({ flow }) => sortOut(runs, flow, new Int32Array(0)))].map((flowRuns) => {
    const baseline = isLone ? baselineFlows[0] : baselineNamed(flowRuns.flow.name);
    const measured = measureFlow(flowRuns, coverage, baseline);
    const checks = checkAnalysis(flowRuns, measured.analysis, before !== null, baseline);
    return {
      flow: flowRuns.flow,
      checks,
      needsPromise: hasRows(flowRuns),
      measured: { ...measured, flowRuns },
      replayable: flowRuns,
    };
  });
  return {
    version: REPORT_VERSION,
    command: 'analyze',
    design: design?.file ?? null,
    input: runs.rows.input,
    baselineInput: before?.rows.input ?? null,
    by: options.by ?? null,
    flows: checked.map(({ measured }) => measured.analysis),
    ...(await judgeWithFixes(checked, {
      settings: design?.rules,
      isGate: options.gate,
      foldedSteps: runs.rows.foldedSteps,
    })),
  };
}

async function loadBaseline(
  ledgers: Ledgers,
  current: RunTable,
  options: AnalyzeOptions,
  design: Design | null,
): Promise<RunTable> {
  const before = await loadRuns(ledgers, { ...options, by: undefined }, design);
  for (const runs of [current, before]) requireRuns(runs, '--baseline');
  return before;
}
