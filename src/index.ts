import type { AnalyzeOptions } from './api/analyze.js';
import * as guards from './api/arguments.js';
import { type AssertOptions, assertPasses as assertReportPasses } from './api/assert-passes.js';
import type { Exported, ExportHistogramsOptions, ExportRulesOptions } from './api/export.js';
import type { FleetOptions } from './api/fleet.js';
import type { InitOptions } from './api/init.js';
import type { Ledgers } from './api/options.js';
import type { PlanOptions } from './api/plan.js';
import type { ShowOptions } from './api/show.js';
import type { TuneOptions } from './api/tune.js';
import type { AnalyzeReport } from './core/reports/analyze.js';
import type { FleetReport } from './core/reports/fleet.js';
import type { PlanReport } from './core/reports/plan.js';
import type { Report } from './core/reports/report.js';
import type { ShowReport } from './core/reports/show.js';
import type { TuneReport } from './core/reports/tune.js';
import { FORMATS, type FormatName, type RenderOptions, render as renderReport } from './report/render.js';

// Each command is loaded when it is first called, so that a program pays only for those that it uses.

/** Divides a budget over a design, predicts its runs and checks its ladders. */
export async function plan(options: PlanOptions = {}): Promise<PlanReport> {
  guards.options('plan', options);
  return (await import('./api/plan.js')).plan(options);
}

/** Measures the runs in some ledgers, and holds them against their budget. */
export async function analyze(ledgers: Ledgers, options: AnalyzeOptions = {}): Promise<AnalyzeReport> {
  guards.ledgers(ledgers, 'the ledger');
  guards.options('analyze', options);
  return (await import('./api/analyze.js')).analyze(ledgers, options);
}

/** One run of some ledgers, the slowest unless named, call by call. */
export async function show(ledgers: Ledgers, options: ShowOptions = {}): Promise<ShowReport> {
  guards.ledgers(ledgers, 'the ledger');
  guards.options('show', options);
  return (await import('./api/show.js')).show(ledgers, options);
}

/** Replays recorded runs under changes, and ranks the changes by what they gain. */
export async function tune(ledgers: Ledgers, options: TuneOptions = {}): Promise<TuneReport> {
  guards.ledgers(ledgers, 'the ledger');
  guards.options('tune', options);
  return (await import('./api/tune.js')).tune(ledgers, options);
}

/** The text of a design file, with the steps of some ledgers if given. */
export async function init(ledgers: Ledgers = [], options: InitOptions = {}): Promise<string> {
  guards.ledgers(ledgers, 'the ledger');
  guards.options('init', options);
  return (await import('./api/init.js')).init(ledgers, options);
}

/** Merges the histograms of many replicas, from files or a Prometheus server. */
export async function fleet(histograms: string | readonly string[], options: FleetOptions = {}): Promise<FleetReport> {
  guards.paths(histograms, 'the first argument');
  guards.options('fleet', options);
  return (await import('./api/fleet.js')).fleet([histograms].flat(), options);
}

/** Prometheus rules that watch a design's promises. */
export async function exportRules(options: ExportRulesOptions = {}): Promise<Exported> {
  guards.options('exportRules', options);
  return (await import('./api/export.js')).exportRules(options);
}

/** The runs of some ledgers as histograms that `fleet` can merge. */
export async function exportHistograms(ledgers: Ledgers, options: ExportHistogramsOptions = {}): Promise<Exported> {
  guards.ledgers(ledgers, 'the ledger');
  guards.options('exportHistograms', options);
  return (await import('./api/export.js')).exportHistograms(ledgers, options);
}

/** Writes any command's report in one of the formats. */
export async function render(report: Report, format: FormatName, options: RenderOptions = {}): Promise<string> {
  guards.report(report, 'the report');
  guards.oneOf(Object.keys(FORMATS))(format, 'the format');
  guards.options('render', options);
  return renderReport(report, format, options);
}

/** Throws an `AssertionError` with the report's text if the report fails its gate, or checked nothing. */
export function assertPasses(report: Report, options: AssertOptions = {}): void {
  guards.report(report, 'the report');
  guards.options('assertPasses', options);
  assertReportPasses(report, options);
}

export type { AnalyzeOptions } from './api/analyze.js';
export type { AssertOptions } from './api/assert-passes.js';
export type { Exported, ExportHistogramsOptions, ExportRulesOptions } from './api/export.js';
export type { FleetOptions } from './api/fleet.js';
export type { InitOptions } from './api/init.js';
export type { Ledgers } from './api/options.js';
export type { PlanOptions } from './api/plan.js';
export type { ShowOptions } from './api/show.js';
export type { TuneOptions } from './api/tune.js';
export type { Finding, FindingId } from './core/finding.js';
export { InputError } from './core/input-error.js';
export type { AnalyzeReport, FlowAnalysis } from './core/reports/analyze.js';
export type { CheckResult, Percentiles, Verdict } from './core/reports/common.js';
export type { FleetMetric, FleetReport } from './core/reports/fleet.js';
export type { FlowPlan, PlanReport } from './core/reports/plan.js';
export type { Report } from './core/reports/report.js';
export type { ShowReport } from './core/reports/show.js';
export type { FlowTuning, TuneReport } from './core/reports/tune.js';
export type { DesignObject } from './design/load-design.js';
export type { FormatName, RenderOptions } from './report/render.js';
