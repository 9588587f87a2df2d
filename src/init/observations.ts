import { isMeasured } from '../analysis/call-tally.js';
import type { FlowRuns } from '../analysis/flows.js';
import { modelKeyOf, modelNameOf } from '../analysis/models/model-calls.js';
import { fitModels } from '../analysis/models/speeds.js';
import type { MeasuredStep } from '../analysis/steps.js';
import { Status } from '../core/call-table.js';
import type { Attempts, Ladder, Step } from '../core/design.js';
import { SECOND_MS } from '../core/duration.js';
import { sumOf } from '../core/lists.js';
import { answerOf } from '../core/run-table.js';
import { USUAL_HANG_MS } from '../design/limits.js';
import { groupCalls } from '../plan/measured/step-record.js';
import { isInSample } from '../stats/sampling.js';
import { figuresOf, type Observation } from './figures.js';
import type { PartOfStep } from './long-call.js';

/** Enough calls of a step to tell its percentiles by. More are thinned. */
const MOST_OBSERVED = 100_000;

/** One row of the ledger, or one whole call with the row that answered it. */
interface TimedRow {
  call: number;
  row: number;
  ms: number;
  /** The time in its call before this row started. */
  earlierMs: number;
}

/** Gives each step, or each rung of its ladder, the latencies and tokens that the ledger shows. */
export function describeSteps(
  steps: readonly (Step | PartOfStep)[],
  flowRuns: FlowRuns,
  measured: readonly MeasuredStep[],
): void {
  const { runs } = flowRuns;
  const { calls, rows } = runs;
  const speeds = fitModels(flowRuns);
  const callsByStep = groupCalls(flowRuns);
  const byName = new Map(measured.map((step) => [step.name, step]));

  const describe = (timedRows: readonly TimedRow[], isModel: boolean): Attempts => {
    const observe = ({ row, ms, earlierMs }: TimedRow): Observation => ({
      ms,
      ttftMs: isModel && rows.ttftMs ? earlierMs + rows.ttftMs[row] : Number.NaN,
      outputTokens: rows.outputTokens?.[row] ?? Number.NaN,
    });
    // Where several models answer, the speed is the mean of theirs.
    const rates = timedRows.flatMap(({ call, row }) => {
      const key = isModel && speeds.size > 0 ? modelKeyOf(runs, call, row) : -1;
      const rate = key < 0 ? undefined : speeds.get(modelNameOf(runs, key))?.fit?.output;
      return rate?.isTold && rate.msPerToken > 0 ? [rate.msPerToken] : [];
    });
    const tokensPerSecond = (SECOND_MS * rates.length) / sumOf(rates, (ms) => ms);
    return figuresOf(timedRows.map(observe), 2 * rates.length > timedRows.length ? tokensPerSecond : null);
  };

  const describeRungs = (ladder: Ladder, step: MeasuredStep, ofStep: readonly number[]): void => {
    const attempts = ofStep.flatMap((call) =>
      Array.from(calls.attemptRows.subarray(calls.firstAttempt[call], calls.firstAttempt[call + 1]), (row) => ({
        call,
        row,
        ms: rows.latencyMs[row],
        earlierMs: 0,
      })),
    );
    for (const rung of ladder.rungs) {
      const code = step.rungs.find(({ provider }) => provider === rung.provider)?.code;
      const own = attempts.filter(
        ({ row, ms }) => (rows.provider?.codes[row] ?? 0) === code && isMeasured(ms, rows.status[row]),
      );
      // How long an attempt that timed out would have taken is unknown, so it is written as a hang.
      const timely = own.filter(({ row }) => rows.status[row] !== Status.Timeout);
      const figures = describe(timely.length > 0 ? timely : own, step.kind === 'model');
      const share = 1 - (timely.length / own.length) * (1 - (figures.hangs?.share ?? 0));
      const hangs =
        timely.length < own.length ? { share, ms: { p50: USUAL_HANG_MS, p95: USUAL_HANG_MS } } : figures.hangs;
      Object.assign(rung, figures, { hangs });
    }
  };

  const described = new Map<number[], Attempts>();
  for (const step of steps) {
    const source = byName.get(step.name);
    const all = 'calls' in step ? step.calls : source && callsByStep.get(source.code);
    if (!source || !all) continue;
    if (!described.has(all)) {
      const some = all.filter(
        (call, i) => isInSample(i, MOST_OBSERVED / all.length) && isMeasured(calls.latencyMs[call], calls.status[call]),
      );
      const whole = (call: number): TimedRow => ({
        call,
        row: answerOf(runs, call),
        ms: calls.latencyMs[call],
        earlierMs: calls.fallThroughMs[call],
      });
      if (step.ladder) describeRungs(step.ladder, source, some);
      described.set(all, step.ladder ? {} : describe(some.map(whole), step.kind === 'model'));
    }
    Object.assign(step, { p50Ms: undefined, p95Ms: undefined }, described.get(all));
  }
}
