import { deadlineOf } from '../../analysis/check-runs.js';
import type { FlowRuns } from '../../analysis/flows.js';
import { matchDesign } from '../../analysis/match-design.js';
import { type MeasuredStep, measureSteps } from '../../analysis/steps.js';
import { callsIn, RunOutcome, type RunTable } from '../../core/run-table.js';
import { groupByKey } from '../../runs/ordering.js';
import { Timeline } from '../../runs/timeline.js';
import { scatter } from '../../stats/sampling.js';
import { type Client, clientOf } from '../settings/clients.js';
import { LedgerModels, type Model } from './models.js';
import { PastTimeout } from './past-timeout.js';
import { type RecordedRung, type RecordedStep, studyStep } from './recorded-step.js';
import { ReplayTable } from './replay-table.js';
import { Schedule } from './schedule.js';
import { slownessBandsOf, VisitPool } from './visit-pool.js';

/** A sample keeps this many runs past the promised percentile, however many calls that takes. */
const SAMPLED_TAIL = 150;
/** Runs are sampled in blocks, so that an attempt keeps its neighbours in time. */
const [LONGEST_BLOCK, FEWEST_BLOCKS] = [40, 300];

/** What the replays of all flows in a ledger share. */
export class RecordedLedger {
  readonly timeline: Timeline;
  readonly models: LedgerModels;
  /** The library that made the model calls, if the ledger shows it. */
  readonly client: Client | undefined;
  /** Each replay writes its figures here, under the run table's own indexes, so that it is judged as recorded runs are. */
  readonly latencyMs: Float64Array;
  readonly ttftMs: Float64Array;

  constructor(runs: RunTable, flows: readonly FlowRuns[]) {
    this.timeline = new Timeline(runs);
    this.models = new LedgerModels(runs, flows);
    this.client = clientOf(runs.rows);
    this.latencyMs = new Float64Array(runs.count);
    this.ttftMs = runs.rows.ttftMs ? new Float64Array(runs.count) : runs.ttftMs;
  }
}

/** All that is learnt once from a flow's runs, and that every replay reads. */
export class RecordedFlow {
  /** The runs that are replayed: all of `whole`, or a sample of about `mostCalls` calls. */
  readonly flowRuns: FlowRuns;
  readonly measured: MeasuredStep[];
  readonly table: ReplayTable;
  readonly schedule: Schedule;
  /** By name, in the order in which runs reach them. */
  readonly steps: Map<string, RecordedStep>;
  /** When the agent gives a run up, going by the design or by its failed runs. Infinite if it never does. */
  readonly deadlineMs: number;
  private readonly pools = new Map<RecordedStep, VisitPool>();
  private readonly pastTimeouts = new Map<RecordedRung, PastTimeout>();
  private bands: Uint8Array | undefined;

  constructor(
    readonly whole: FlowRuns,
    readonly ledger: RecordedLedger,
    mostCalls: number,
  ) {
    this.flowRuns = sampleOf(whole, mostCalls);
    const { flow, runs } = whole;
    this.deadlineMs = flow.deadlineMs ?? (whole.failed > 0 ? deadlineOf(whole) : undefined) ?? Infinity;
    const measured = measureSteps(this.flowRuns);
    this.measured = measured;
    const { stepOf } = matchDesign(flow, runs.rows);
    const table = new ReplayTable(this.flowRuns, measured, ledger.timeline);
    this.table = table;
    this.schedule = new Schedule(
      table,
      measured.length,
      (call) =>
        runs.frames?.scopeOfCall[table.sourceCall[call]] ??
        runs.rows.scope?.codes[table.row[table.firstAttempt[call]]] ??
        0,
    );
    const { order, bounds } = groupByKey(table.step, measured.length);
    const calls = order ?? table.step.map((_, call) => call);
    this.steps = new Map(
      measured.map((step, i) => {
        const own = calls.subarray(bounds[i], bounds[i + 1]);
        const backoff = step.kind === 'model' ? ledger.client?.backoff : undefined;
        return [step.name, studyStep(table, step, own, stepOf(step.code), backoff ?? {})];
      }),
    );
  }

  get isSampled(): boolean {
    return this.flowRuns !== this.whole;
  }

  poolOf(step: RecordedStep): VisitPool {
    this.bands ??= slownessBandsOf(this.table, [...this.steps.values()]);
    const pool = this.pools.get(step) ?? new VisitPool(this.table, step, this.bands);
    this.pools.set(step, pool);
    return pool;
  }

  pastTimeoutOf(rung: RecordedRung): PastTimeout {
    const past = this.pastTimeouts.get(rung) ?? new PastTimeout(rung);
    this.pastTimeouts.set(rung, past);
    return past;
  }

  /** The model of an attempt of a call. */
  modelOf(call: number, at: number): Model | undefined {
    return this.ledger.models.of(this.table.sourceCall[call], this.table.row[at]);
  }

  /** The model that answers most of a step's calls, going by the first thousand. */
  mainModelOf({ calls }: RecordedStep): Model | undefined {
    const counts = new Map<Model | undefined, number>();
    for (const call of calls.subarray(0, 1000)) {
      const model = this.modelOf(call, this.table.answerOf(call));
      counts.set(model, (counts.get(model) ?? 0) + 1);
    }
    return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
  }

  /** The steps that take the most time first. */
  heaviestSteps(most: number): RecordedStep[] {
    return [...this.steps.values()].sort((a, b) => b.totalMs - a.totalMs).slice(0, most);
  }
}

/** The very same runs, unless a seeded sample would be less than half of them. */
function sampleOf(flowRuns: FlowRuns, mostCalls: number): FlowRuns {
  const { flow, runs, counted, successful, included, unmeasured, lostRows } = flowRuns;
  const calls = callsIn(runs, included);
  const share = Math.max(mostCalls / calls, (100 * SAMPLED_TAIL) / (100 - flow.percentile) / counted.length);
  if (!(share < 0.5)) return flowRuns;
  const block = Math.min(LONGEST_BLOCK, Math.ceil((share * counted.length) / FEWEST_BLOCKS));
  const isKept = (run: number): boolean => scatter(Math.floor(run / block), -6) < share;
  const [kept, keptIncluded] = [counted.filter(isKept), included.filter(isKept)];
  return {
    ...flowRuns,
    counted: kept,
    successful: successful === counted ? kept : successful.filter(isKept),
    included: keptIncluded,
    unmeasured: unmeasured.filter(isKept),
    lostRows: Math.ceil(lostRows * share),
    flowless: Math.ceil(flowRuns.flowless * share),
    failed: keptIncluded.filter((run) => runs.outcome[run] === RunOutcome.Failed).length,
  };
}
