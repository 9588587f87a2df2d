import { isAnswer, KIND_NAMES, Kind, Status } from '../core/call-table.js';
import type { StepKind } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { roundUsd } from '../core/format.js';
import { byText, joined, sumOf } from '../core/lists.js';
import { once } from '../core/once.js';
import type { Percentiles } from '../core/reports/common.js';
import { askPercentiles } from '../stats/percentile.js';
import type { RankFinder } from '../stats/rank-finder.js';
import { CallTally, isMeasured, type StepTally } from './call-tally.js';
import { type FlowRuns, forCalls } from './flows.js';
import type { AttemptTimes, MeasuredRung } from './rungs.js';

/** Enough runs to tell the order of the steps by. */
const SAMPLED_RUNS = 5000;

/** What a flow's runs show of one step. Every command takes its figures from here. */
export interface MeasuredStep {
  name: string;
  /** In the call table's `step` column. */
  code: number;
  kind: StepKind;
  calls: number;
  failed: number;
  /** Of its calls that were measured and not cancelled. They are gathered when first asked for. */
  readonly latenciesMs: Float64Array;
  latencyMs: Percentiles | null;
  ttftMs: Percentiles | null;
  inputTokens: Percentiles | null;
  outputTokens: Percentiles | null;
  /** The mean per call. */
  fallThroughMs: number;
  /** The mean wait between one rung and the next. */
  handOverMs: number;
  /** The mean per call, all its attempts included. Null if the ledger has no costs. */
  costUsd: number | null;
  /** In the order in which calls try them. */
  rungs: MeasuredRung[];
}

/** The steps in the order in which runs tend to reach them. */
export function measureSteps(flowRuns: FlowRuns): MeasuredStep[] {
  return measureCalls(flowRuns).steps;
}

/** The same, and the percentiles of a call of any model or tool. */
export function measureCalls(flowRuns: FlowRuns): { steps: MeasuredStep[]; callMs: Percentiles | null } {
  const { steps, ranks } = new CallTally(flowRuns);
  const tallies = Object.values(steps);
  const callsOf = once(() => gatherCalls(flowRuns, tallies, ranks));
  const attemptsOf = once(() => gatherAttempts(flowRuns));
  const asked = tallies.map((tally) => askStep(flowRuns, tally, ranks, { callsOf, attemptsOf }));
  const callMs = askPercentiles(ranks, tallies.filter(({ kind }) => kind !== Kind.Queue).flatMap(keysOf));
  const placeOf = meanPlaces(flowRuns);
  return {
    steps: asked.map((answer) => answer()).sort((a, b) => placeOf(a.code) - placeOf(b.code) || byText(a.name, b.name)),
    callMs: callMs(),
  };
}

/** Single latencies, which only some commands need. Both are by step code; attempts then by provider code and status. */
interface Gatherers {
  callsOf(): Float64Array[];
  attemptsOf(): number[][][][];
}

const keysOf = ({ keys, rungs }: StepTally): number[] => [
  keys.other,
  ...Object.values(rungs).map(({ sharedKey }) => sharedKey),
];

/** Asks for a step's ranks, and gives a function to call once every step has asked. */
function askStep(flowRuns: FlowRuns, tally: StepTally, ranks: RankFinder, gatherers: Gatherers): () => MeasuredStep {
  const { rows } = flowRuns.runs;
  const { code } = tally;
  const name = rows.step.names.nameOf(code);
  const calls = ranks.count(keysOf(tally)) + tally.unmeasured;
  const rungs = Object.values(tally.rungs);
  const latencyMs = askPercentiles(ranks, keysOf(tally));
  const ttftMs = askPercentiles(ranks, [tally.keys.ttft]);
  const inputTokens = askPercentiles(ranks, [tally.keys.inputTokens]);
  const outputTokens = askPercentiles(ranks, [tally.keys.outputTokens]);
  const rungsMs = rungs.map(({ sharedKey, ownKey }) => askPercentiles(ranks, [sharedKey, ownKey]));
  const total = (key: 'spentUsd' | 'fellThrough'): number => sumOf(rungs, (rung) => rung[key]);
  const measureRung = (i: number): MeasuredRung => {
    // A rung without a provider goes by its step's name where it is the only one.
    const provider = rows.provider?.names.nameOf(rungs[i].code) || (rungs.length > 1 ? '(none)' : name);
    return {
      ...rungs[i].figures(provider, rungsMs[i](), rows.costUsd !== null),
      attemptTimes: once(() => attemptTimesOf(gatherers.attemptsOf()[code]?.[rungs[i].code] ?? [])),
    };
  };
  return () => ({
    name,
    code,
    kind: KIND_NAMES[tally.kind],
    calls,
    failed: tally.failed,
    get latenciesMs(): Float64Array {
      return gatherers.callsOf()[code];
    },
    latencyMs: latencyMs(),
    ttftMs: ttftMs(),
    inputTokens: inputTokens(),
    outputTokens: outputTokens(),
    fallThroughMs: roundMs(tally.fallThroughMs / calls),
    handOverMs: tally.handOversMs / (total('fellThrough') || 1),
    costUsd: rows.costUsd && roundUsd(total('spentUsd') / calls),
    rungs: rungs
      .map(({ places, attempts }, i) => ({ place: places / attempts, rung: measureRung(i) }))
      .sort(
        (a, b) => a.place - b.place || b.rung.attempts - a.rung.attempts || byText(a.rung.provider, b.rung.provider),
      )
      .map(({ rung }) => rung),
  });
}

function gatherCalls(flowRuns: FlowRuns, tallies: readonly StepTally[], ranks: RankFinder): Float64Array[] {
  const { step, status, latencyMs } = flowRuns.runs.calls;
  const lists: Float64Array[] = [];
  const filled: number[] = [];
  for (const tally of tallies) {
    lists[tally.code] = new Float64Array(ranks.count(keysOf(tally)));
    filled[tally.code] = 0;
  }
  forCalls(flowRuns, (from, to) => {
    for (let call = from; call < to; call++) {
      if (isMeasured(latencyMs[call], status[call])) lists[step[call]][filled[step[call]]++] = latencyMs[call];
    }
  });
  return lists;
}

function gatherAttempts(flowRuns: FlowRuns): number[][][][] {
  const { calls, rows } = flowRuns.runs;
  const gathered: number[][][][] = [];
  forCalls(flowRuns, (from, to) => {
    for (let call = from; call < to; call++) {
      for (let at = calls.firstAttempt[call]; at < calls.firstAttempt[call + 1]; at++) {
        const row = calls.attemptRows[at];
        if (!isMeasured(rows.latencyMs[row], rows.status[row])) continue;
        const byStatus = listAt(listAt(gathered, calls.step[call]), rows.provider?.codes[row] ?? 0);
        listAt(byStatus, isAnswer(rows.status[row]) ? Status.Ok : rows.status[row]).push(rows.latencyMs[row]);
      }
    }
  });
  return gathered;
}

function listAt<Item>(lists: Item[][], index: number): Item[] {
  lists[index] ??= [];
  return lists[index];
}

function attemptTimesOf(byStatus: number[][]): AttemptTimes {
  const endings = byStatus.flatMap((ms, status) => ({ status, latenciesMs: Float64Array.from(ms) }));
  return {
    allMs: joined(endings.map(({ latenciesMs }) => latenciesMs)),
    answersMs: endings.find(({ status }) => status === Status.Ok)?.latenciesMs ?? new Float64Array(),
    endings,
  };
}

/** By step code: how many calls come before it in a run. */
function meanPlaces({ runs: { firstCall, calls }, included }: FlowRuns): (code: number) => number {
  const seen: { places: number; calls: number }[] = [];
  for (const run of included.subarray(0, SAMPLED_RUNS)) {
    for (let call = firstCall[run]; call < Math.min(firstCall[run + 1], firstCall[run] + SAMPLED_RUNS); call++) {
      seen[calls.step[call]] ??= { places: 0, calls: 0 };
      seen[calls.step[call]].places += call - firstCall[run];
      seen[calls.step[call]].calls++;
    }
  }
  return (code) => (seen[code] ? seen[code].places / seen[code].calls : SAMPLED_RUNS);
}
