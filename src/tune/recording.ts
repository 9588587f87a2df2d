import type { FlowRuns } from '../analysis/flows.js';
import { measureSteps } from '../analysis/steps.js';
import { stepsOf } from '../core/design.js';
import { groupByKey } from '../runs/ordering.js';
import type { Timeline } from '../runs/timeline.js';
import { Donors, pacesOf } from './donors.js';
import { Schedule } from './schedule.js';
import { studyStep, type TunedStep } from './steps.js';
import { Tape } from './tape.js';

/** All that is learnt once from a flow's runs, and that every replay reads. */
export class Recording {
  readonly tape: Tape;
  readonly schedule: Schedule;
  /** By name, in the order in which runs reach them. */
  readonly steps: Map<string, TunedStep>;
  private readonly donors = new Map<TunedStep, Donors>();
  private paces: Uint8Array | undefined;

  constructor(
    readonly flowRuns: FlowRuns,
    timeline: Timeline,
  ) {
    const measured = measureSteps(flowRuns);
    const designed = new Map(stepsOf(flowRuns.flow.steps).map((step) => [step.name, step]));
    this.tape = new Tape(flowRuns, measured, timeline);
    this.schedule = new Schedule(this.tape, measured.length);
    const { order, bounds } = groupByKey(this.tape.step, measured.length);
    const calls = order ?? this.tape.step.map((_, call) => call);
    this.steps = new Map(
      measured.map((step, i) => {
        const own = calls.subarray(bounds[i], bounds[i + 1]);
        return [step.name, studyStep(this.tape, step, step.rungs, own, designed.get(step.name))];
      }),
    );
  }

  donorsOf(step: TunedStep): Donors {
    this.paces ??= pacesOf(this.tape, [...this.steps.values()]);
    const donors = this.donors.get(step) ?? new Donors(this.tape, step, this.paces);
    this.donors.set(step, donors);
    return donors;
  }

  /** The steps that take the most time first. */
  heaviestSteps(most: number): TunedStep[] {
    return [...this.steps.values()].sort((a, b) => b.totalMs - a.totalMs).slice(0, most);
  }
}
