import { isAnswer, Mark } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { toDigits } from '../../core/format.js';
import { byText, sumOf } from '../../core/lists.js';
import { oncePer } from '../../core/once.js';
import type { ModelFigures } from '../../core/reports/analyze.js';
import { answerOf, type RunTable } from '../../core/run-table.js';
import { type FlowRuns, forCalls } from '../flows.js';
import { expectedMs, fitSpeed, inputThatCounts, type SpeedFit, STALL_FACTOR, type TokenCall } from './fit-speed.js';
import { hasModels, modelCallsOf, modelKeyOf, modelNameOf } from './model-calls.js';

/** The calls of one model that are looked at. A flow that is a small part of its ledger takes fewer. */
const [FEWEST_SAMPLED, MOST_SAMPLED, SAMPLED_IN_LEDGER] = [400, 3000, 30_000];
/** Multiples of this, less their whole part, spread evenly over any pattern that repeats. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
const [FITTED_POINTS, CHART_POINTS] = [1000, 150];

export interface ModelSpeed {
  name: string;
  /** Its answered calls. */
  calls: number;
  /** Null without enough calls that have token counts. */
  fit: SpeedFit | null;
  /** The calls that were looked at, by the length of their answers. */
  sample: TokenCall[];
}

export function tokenCallOf({ rows }: RunTable, row: number): TokenCall {
  return {
    latencyMs: rows.latencyMs[row],
    ttftMs: rows.ttftMs?.[row] ?? Number.NaN,
    inputTokens: rows.inputTokens?.[row] ?? Number.NaN,
    cachedTokens: rows.cachedTokens?.[row] ?? Number.NaN,
    outputTokens: rows.outputTokens?.[row] ?? Number.NaN,
  };
}

/** An even sample of rows whose number is not known beforehand. It thins itself out as it fills. */
class RowSample {
  seen = 0;
  kept: { row: number; draw: number }[] = [];
  private share = 1;

  constructor(private readonly most: number) {}

  add(row: number): void {
    const turns = this.seen++ * GOLDEN_RATIO;
    const draw = turns - Math.floor(turns);
    if (draw >= this.share || this.kept.push({ row, draw }) <= this.most) return;
    this.share *= 0.75;
    this.kept = this.kept.filter((item) => item.draw < this.share);
  }
}

/** A report and the replay of its fixes ask for the same speeds. */
const speedsOfFlow = oncePer((flowRuns: FlowRuns) => fitTogether([flowRuns]));

/** The speed of each model that answers in some flows, by name and most used first. */
export function fitModels(...flows: FlowRuns[]): Map<string, ModelSpeed> {
  return flows.length > 1 ? fitTogether(flows) : speedsOfFlow(flows[0]);
}

function fitTogether(flows: readonly FlowRuns[]): Map<string, ModelSpeed> {
  const [{ runs }] = flows;
  const modelCalls = hasModels(runs) ? modelCallsOf(runs) : null;
  if (!modelCalls) return new Map();
  const { rows, calls } = runs;
  const share = sumOf(flows, ({ included }) => included.length) / runs.count;
  const most = Math.max(FEWEST_SAMPLED, Math.min(MOST_SAMPLED, SAMPLED_IN_LEDGER * share));
  const byName = new Map<string, { calls: number; sample: RowSample }>();
  const byKey: { calls: number; sample: RowSample }[] = [];
  const open = (key: number): (typeof byKey)[number] => {
    const name = modelNameOf(runs, key);
    byKey[key] = byName.get(name) ?? { calls: 0, sample: new RowSample(most) };
    byName.set(name, byKey[key]);
    return byKey[key];
  };
  const addCalls = (from: number, to: number): void => {
    for (let call = from; call < to; call++) {
      if (modelCalls[call] === 0) continue;
      const row = answerOf(runs, call);
      const key = modelKeyOf(runs, call, row);
      if (key < 0 || !isAnswer(calls.status[call])) continue;
      const model = byKey[key] ?? open(key);
      const hasTokens = (rows.outputTokens?.[row] ?? 0) > 0 || (rows.inputTokens?.[row] ?? 0) > 0;
      model.calls++;
      if (hasTokens && rows.latencyMs[row] > 0 && !(rows.marks[row] & Mark.CacheHit)) model.sample.add(row);
    }
  };
  for (const flowRuns of flows)
    forCalls(flowRuns, addCalls, [rows.model?.codes, rows.outputTokens, rows.latencyMs, rows.marks]);
  const speeds = Array.from(byName, ([name, model]): ModelSpeed => {
    const sample = withLikeCounts(model.sample.kept.map(({ row }) => tokenCallOf(runs, row)));
    return { name, calls: model.calls, fit: fitSpeed(thinned(sample, FITTED_POINTS)), sample };
  });
  return new Map(
    speeds.sort((a, b) => b.calls - a.calls || byText(a.name, b.name)).map((speed) => [speed.name, speed]),
  );
}

/** Leaves out the calls that lack a count which most have, and sorts the rest so that the order of rows is not felt. */
function withLikeCounts(calls: TokenCall[]): TokenCall[] {
  const common = (['outputTokens', 'inputTokens'] as const).filter(
    (key) => 2 * calls.filter((call) => call[key] >= 0).length >= calls.length,
  );
  return calls
    .filter((call) => common.every((key) => call[key] >= 0))
    .sort((a, b) => a.outputTokens - b.outputTokens || a.inputTokens - b.inputTokens || a.latencyMs - b.latencyMs);
}

/** At most so many of some sorted calls, evenly spaced. */
function thinned(calls: TokenCall[], most: number): TokenCall[] {
  if (calls.length <= most) return calls;
  return Array.from({ length: most }, (_, i) => calls[Math.floor(((i + 0.5) * calls.length) / most)]);
}

const significant = (value: number): number => toDigits(value, 4);

/** A model's speed as a report gives it: with null for what its calls cannot tell. */
export function modelFigures({ name, calls, fit, sample }: ModelSpeed): ModelFigures {
  const sum = (of: (call: TokenCall) => number): number => sumOf(sample, of);
  const totalMs = sum(({ latencyMs }) => latencyMs);
  const shareOf = (of: (call: TokenCall) => number): number => significant(Math.min(1, sum(of) / totalMs));
  const output = fit?.output.isTold ? fit.output.msPerToken : null;
  const input = fit?.input.isTold ? fit.input.msPerToken : null;
  // Output of unknown speed cannot be told from the base. Input of unknown rate is taken as part of it.
  const hasBase = output !== null || (input !== null && sum(({ outputTokens }) => outputTokens || 0) === 0);
  const variance = sum(({ latencyMs }) => (latencyMs - totalMs / sample.length) ** 2);
  const unexplained = fit ? sum((call) => (call.latencyMs - expectedMs(fit, call)) ** 2) : variance;
  const stalls = fit && hasBase ? sum((call) => Number(call.latencyMs > STALL_FACTOR * expectedMs(fit, call))) : null;
  return {
    name,
    calls,
    baseMs: fit && hasBase ? roundMs(significant(fit.baseMs)) : null,
    outputTokensPerSecond: output ? significant(1000 / output) : null,
    msPer1kInputTokens: input === null ? null : significant(1000 * input),
    isCacheFree: fit?.isCacheFree ?? false,
    explained: fit && (variance > 0 ? significant(Math.max(0, 1 - unexplained / variance)) : 0),
    outputShare: output ? shareOf(({ outputTokens }) => output * (outputTokens || 0)) : null,
    inputShare:
      fit && input !== null
        ? shareOf((call) => input * inputThatCounts(fit.isCacheFree, call.inputTokens, call.cachedTokens))
        : null,
    stallShare: stalls && significant(stalls / sample.length),
    points: chartPoints(sample, hasBase ? fit : null),
  };
}

/** Calls spread evenly over the lengths of their answers, and the slowest. */
function chartPoints(sample: TokenCall[], fit: SpeedFit | null): ModelFigures['points'] {
  if (sample.length === 0) return [];
  const slowest = sample.reduce((a, b) => (b.latencyMs > a.latencyMs ? b : a));
  const chosen = new Set([slowest, ...thinned(sample, CHART_POINTS)]);
  return sample
    .filter((call) => call.outputTokens >= 0 && chosen.has(call))
    .map((call) => ({
      outputTokens: call.outputTokens,
      inputTokens: call.inputTokens >= 0 ? call.inputTokens : null,
      latencyMs: call.latencyMs,
      expectedMs: fit && Math.round(expectedMs(fit, call)),
    }));
}
