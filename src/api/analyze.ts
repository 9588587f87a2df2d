import { checkAnalysis, hasRows } from '../analysis/check-runs.js';
import { type FlowRuns, selectFlows } from '../analysis/flows.js';
import { measureFlow } from '../analysis/measure-flow.js';
import { coverageOf } from '../analysis/over-time.js';
import type { Design } from '../core/design.js';
import type { AnalyzeReport } from '../core/reports/analyze.js';
import { REPORT_VERSION } from '../core/reports/common.js';
import type { RunTable } from '../core/run-table.js';
import { loadDesign } from '../design/load-design.js';
import { judge } from '../findings/judge.js';
import { type FlowOptions, loadFlows, requireRuns } from './load-flows.js';
import { loadRuns } from './load-runs.js';
import type { DesignOptions } from './options.js';
import { type Ledgers, ledgerList } from './options.js';

export interface AnalyzeOptions extends DesignOptions, FlowOptions {
  /** Ledgers from before a change, to compare with. */
  baseline?: Ledgers;
  /** A column to break the figures down by. */
  by?: string;
  /** This guards a pipeline, so checking nothing is an error rather than a warning. */
  gate?: boolean;
}

/** Measures the runs in some ledgers, and holds them against their budget. */
export async function analyze(ledgers: Ledgers, options: AnalyzeOptions = {}): Promise<AnalyzeReport> {
  const design = await loadDesign(options.design);
  const { runs, flows } = await loadFlows(ledgers, options, design);
  const baseline = ledgerList(options.baseline);
  const before = baseline.length > 0 ? await loadBaseline(baseline, runs, options, design) : null;
  const baselineFlows = before ? selectFlows(before, design?.flows ?? []) : [];
  const coverage = coverageOf(flows);
  const checked = flows.map((flowRuns) => {
    const measured = measureFlow(flowRuns, coverage, counterpart(flowRuns, flows, baselineFlows));
    const checks = checkAnalysis(flowRuns, measured.analysis, before !== null);
    return { flow: flowRuns.flow, checks, needsPromise: hasRows(flowRuns), measured: { ...measured, flowRuns } };
  });
  return {
    version: REPORT_VERSION,
    command: 'analyze',
    design: design?.file ?? null,
    input: runs.rows.input,
    baselineInput: before?.rows.input ?? null,
    by: options.by ?? null,
    flows: checked.map(({ measured }) => measured.analysis),
    ...judge(checked, { settings: design?.rules, isGate: options.gate, foldedSteps: runs.rows.foldedSteps }),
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

/** The baseline's flow of the same name. Where one side names no flows, a lone flow on the other is the same one. */
function counterpart(
  { flow, runs }: FlowRuns,
  flows: readonly FlowRuns[],
  baseline: readonly FlowRuns[],
): FlowRuns | undefined {
  const isLone = flows.length === 1 && baseline.length === 1 && !(runs.rows.flow && baseline[0].runs.rows.flow);
  return isLone ? baseline[0] : baseline.find((other) => other.flow.name === flow.name);
}
