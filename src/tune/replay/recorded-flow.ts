import type { FlowRuns } from '../../analysis/flows.js';
import { matchDesign } from '../../analysis/match-design.js';
import { measureSteps } from '../../analysis/steps.js';
import { groupByKey } from '../../runs/ordering.js';
import type { Timeline } from '../../runs/timeline.js';
import { type RecordedStep, studyStep } from './recorded-step.js';
import { ReplayTable } from './replay-table.js';
import { Schedule } from './schedule.js';
import { slownessBandsOf, VisitPool } from './visit-pool.js';

/** All that is learnt once from a flow's runs, and that every replay reads. */
export class RecordedFlow {
  readonly table: ReplayTable;
  readonly schedule: Schedule;
  /** By name, in the order in which runs reach them. */
  readonly steps: Map<string, RecordedStep>;
  private readonly pool = new Map<RecordedStep, VisitPool>();
  private bands: Uint8Array | undefined;

  constructor(
    readonly flowRuns: FlowRuns,
    timeline: Timeline,
  ) {
    const measured = measureSteps(flowRuns);
    const { stepOf } = matchDesign(flowRuns.flow, flowRuns.runs.rows);
    this.table = new ReplayTable(flowRuns, measured, timeline);
    this.schedule = new Schedule(this.table, measured.length);
    const { order, bounds } = groupByKey(this.table.step, measured.length);
    const calls = order ?? this.table.step.map((_, call) => call);
    this.steps = new Map(
      measured.map((step, i) => {
        const own = calls.subarray(bounds[i], bounds[i + 1]);
        return [step.name, studyStep(this.table, step, own, stepOf(step.code))];
      }),
    );
  }

  poolOf(step: RecordedStep): VisitPool {
    this.bands ??= slownessBandsOf(this.table, [...this.steps.values()]);
    const pool = this.pool.get(step) ?? new VisitPool(this.table, step, this.bands);
    this.pool.set(step, pool);
    return pool;
  }

  /** The steps that take the most time first. */
  heaviestSteps(most: number): RecordedStep[] {
    return [...this.steps.values()].sort((a, b) => b.totalMs - a.totalMs).slice(0, most);
  }
}
