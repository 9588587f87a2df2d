import type { FlowRuns } from '../../analysis/flows.js';
import type { MeasuredRung } from '../../analysis/rungs.js';
import { type MeasuredStep, measureSteps } from '../../analysis/steps.js';
import { isAnswer, Status } from '../../core/call-table.js';
import { type Flow, stepsOf } from '../../core/design.js';
import type { Percentiles } from '../../core/reports/common.js';
import { Empirical } from '../../stats/distribution.js';
import type { RungModel } from '../model/call-model.js';
import { type AsRecorded, asRecorded } from './as-recorded.js';
import { type CallCounts, callsPerRun } from './calls-per-run.js';
import { type Dependence, measureDependence } from './dependence.js';
import { remainderOf } from './remainder.js';

/** Fewer runs than this hold too few combinations of slow calls. */
const FEWEST_RUNS_TO_REPLAY = 100;

/** What a ledger shows of one step. */
export interface StepRecord {
  name: string;
  code: number;
  /** Of its logical calls. */
  latency: Empirical;
  latencyMs: Percentiles;
  calls: number;
  /** Null if the ledger has too few runs to draw them whole. */
  perRun: CallCounts | null;
  ttftMs: Percentiles | null;
  /** The mean of a call. */
  costUsd: number | undefined;
  /** By lower-case provider. */
  rungs: Map<string, Omit<RungModel, 'limits'>>;
}

export interface Measurements {
  flowRuns: FlowRuns;
  steps: StepRecord[];
  dependence: Dependence;
  /** Null unless the design is the ledger itself. */
  asRecorded: AsRecorded | null;
}

/** The latencies of a rung's attempts, by how they ended. */
type Attempts = Map<Status, number[]>;

/** `shown` is the flow as the ledger shows it, if the ledger has runs of this very flow. */
export function measure(flowRuns: FlowRuns, flow: Flow, shown: Flow | null): Measurements {
  // Single attempts matter only under a timeout or a ladder.
  const limited = stepsOf(flow.steps).filter(({ ladder, timeoutMs }) => ladder || timeoutMs !== undefined);
  const limitedNames = new Set(limited.map(({ name }) => name.toLowerCase()));
  const measured = measureSteps(flowRuns);
  const attempts = gatherAttempts(
    flowRuns,
    measured.filter(({ name }) => limitedNames.has(name.toLowerCase())),
  );
  const counts = flowRuns.counted.length >= FEWEST_RUNS_TO_REPLAY ? callsPerRun(flowRuns, measured) : null;
  const steps = measured.flatMap((step) =>
    recordOf(step, step.rungs, attempts[step.code] ?? [], counts?.get(step.code) ?? null),
  );
  return {
    flowRuns,
    steps,
    dependence: measureDependence(flowRuns, steps, shown && remainderOf(flowRuns, flow, shown)),
    asRecorded: shown && asRecorded(flowRuns, flow, shown),
  };
}

export function recordNamed({ steps }: Measurements, name: string): StepRecord | undefined {
  return (
    steps.find((step) => step.name === name) ?? steps.find((step) => step.name.toLowerCase() === name.toLowerCase())
  );
}

function recordOf(
  step: MeasuredStep,
  rungs: MeasuredRung[],
  attempts: Attempts[],
  perRun: CallCounts | null,
): StepRecord[] {
  const { name, code, latencyMs, latenciesMs, ttftMs, calls } = step;
  if (!latencyMs) return [];
  const totalUsd = rungs.reduce((usd, rung) => usd + (rung.costUsd ?? 0) * rung.attempts, 0);
  return [
    {
      name,
      code,
      latency: new Empirical(latenciesMs),
      latencyMs,
      calls: latenciesMs.length,
      perRun,
      ttftMs,
      costUsd: rungs.some(({ costUsd }) => costUsd !== null) ? totalUsd / calls : undefined,
      rungs: new Map(
        rungs
          .filter((rung) => attempts[rung.code])
          .map((rung) => [rung.provider.toLowerCase(), rungRecord(rung, attempts[rung.code])]),
      ),
    },
  ];
}

function rungRecord(
  { costUsd, answers, attempts, timedOut }: MeasuredRung,
  ended: Attempts,
): Omit<RungModel, 'limits'> {
  const count = [...ended.values()].reduce((total, { length }) => total + length, 0);
  return {
    endings: [...ended]
      .sort(([a], [b]) => a - b)
      .map(([status, ms]) => ({ share: ms.length / count, status, latency: new Empirical(Float64Array.from(ms)) })),
    hitRate: answers / Math.max(1, attempts - timedOut),
    costUsd: costUsd ?? undefined,
  };
}

/** By step code and provider code. */
function gatherAttempts({ runs, included }: FlowRuns, steps: readonly MeasuredStep[]): Attempts[][] {
  const { firstCall, calls, rows } = runs;
  const gathered: Attempts[][] = [];
  for (const { code } of steps) gathered[code] = [];
  if (steps.length === 0) return gathered;
  for (const run of included) {
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      const rungs = gathered[calls.step[call]];
      for (let at = calls.firstAttempt[call]; rungs && at < calls.firstAttempt[call + 1]; at++) {
        const row = calls.attemptRows[at];
        if (!(rows.latencyMs[row] >= 0) || rows.status[row] === Status.Cancelled) continue;
        const provider = rows.provider?.codes[row] ?? 0;
        const status = isAnswer(rows.status[row]) ? Status.Ok : rows.status[row];
        rungs[provider] ??= new Map();
        if (!rungs[provider].get(status)?.push(rows.latencyMs[row])) rungs[provider].set(status, [rows.latencyMs[row]]);
      }
    }
  }
  return gathered;
}
