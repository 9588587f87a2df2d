import type { AnalyzeReport } from './analyze.js';
import type { FleetReport } from './fleet.js';
import type { PlanReport } from './plan.js';
import type { ShowReport } from './show.js';
import type { TuneReport } from './tune.js';

/** Any command's report. `command` tells which. */
export type Report = PlanReport | AnalyzeReport | ShowReport | TuneReport | FleetReport;
