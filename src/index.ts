import type { analyze as analyzeLedgers } from './api/analyze.js';
import type { exportHistograms as toHistograms, exportRules as toRules } from './api/export.js';
import type { fleet as mergeFleet } from './api/fleet.js';
import type { init as draftDesign } from './api/init.js';
import type { plan as planDesign } from './api/plan.js';
import type { tune as tuneLedgers } from './api/tune.js';

// Each command is loaded when it is first called, so that a program pays only for those that it uses.

/** Divides a budget over a design, predicts its runs and checks its ladders. */
export const plan: typeof planDesign = async (...args) => (await import('./api/plan.js')).plan(...args);

/** Measures the runs in some ledgers, and holds them against their budget. */
export const analyze: typeof analyzeLedgers = async (...args) => (await import('./api/analyze.js')).analyze(...args);

/** Replays recorded runs under changes, and ranks the changes by what they gain. */
export const tune: typeof tuneLedgers = async (...args) => (await import('./api/tune.js')).tune(...args);

/** The text of a design file, with the steps of some ledgers if given. */
export const init: typeof draftDesign = async (...args) => (await import('./api/init.js')).init(...args);

/** Merges the histograms of many replicas, from files or a Prometheus server. */
export const fleet: typeof mergeFleet = async (...args) => (await import('./api/fleet.js')).fleet(...args);

/** Prometheus rules that watch a design's promises. */
export const exportRules: typeof toRules = async (...args) => (await import('./api/export.js')).exportRules(...args);

/** The runs of some ledgers as histograms that `fleet` can merge. */
export const exportHistograms: typeof toHistograms = async (...args) =>
  (await import('./api/export.js')).exportHistograms(...args);

export type { AnalyzeOptions } from './api/analyze.js';
export type { Exported, ExportHistogramsOptions, ExportRulesOptions } from './api/export.js';
export type { FleetOptions } from './api/fleet.js';
export type { InitOptions } from './api/init.js';
export type { PlanOptions } from './api/plan.js';
export type { TuneOptions } from './api/tune.js';
export type { Finding, FindingId } from './core/finding.js';
export { InputError } from './core/input-error.js';
export type { AnalyzeReport, FlowAnalysis } from './core/reports/analyze.js';
export type { CheckResult, Percentiles, Verdict } from './core/reports/common.js';
export type { FleetMetric, FleetReport } from './core/reports/fleet.js';
export type { FlowPlan, PlanReport } from './core/reports/plan.js';
export type { Report } from './core/reports/report.js';
export type { FlowTuning, TuneReport } from './core/reports/tune.js';
export { type FormatName, type RenderOptions, render } from './report/render.js';
