import { mean } from 'simple-statistics';
import type { FlowRuns } from '../../analysis/flows.js';
import {
  expectedMs,
  isStreamed,
  type SpeedFit,
  STALL_FACTOR,
  type TokenCall,
} from '../../analysis/models/fit-speed.js';
import { modelKeyOf, modelNameOf } from '../../analysis/models/model-calls.js';
import { fitModels, type ModelSpeed, tokenCallOf } from '../../analysis/models/speeds.js';
import { isAnswer } from '../../core/call-table.js';
import type { RunTable } from '../../core/run-table.js';
import type { Reply } from '../../design/play-call.js';
import { robustFit } from '../../stats/robust-fit.js';

/** A price is fitted to this many of a model's calls. */
const PRICED_CALLS = 200;

export type Tokens = Pick<TokenCall, 'inputTokens' | 'cachedTokens' | 'outputTokens'> & { reasoningTokens: number };

export interface Model {
  name: string;
  /** Null without enough calls that have token counts. */
  fit: SpeedFit | null;
  /** What a call of these tokens costs. Null if none of the model's calls has a price. */
  priceOf: ((tokens: Tokens) => number) | null;
}

/** The speed and price of each model, learnt from all flows of a ledger when first asked for. */
export class LedgerModels {
  private fitted: Map<string, ModelSpeed> | undefined;
  private models: Map<string, Model> | undefined;
  private readonly byKey: (Model | undefined)[] = [];

  constructor(
    private readonly runs: RunTable,
    private readonly flows: readonly FlowRuns[],
  ) {}

  get speeds(): Map<string, ModelSpeed> {
    this.fitted ??= fitModels(...this.flows);
    return this.fitted;
  }

  /** By name, most used first. */
  get all(): Map<string, Model> {
    if (this.models) return this.models;
    const speeds = [...this.speeds.values()];
    const priced = pricedRows(this.runs, speeds.length);
    const models = speeds.map(({ name, fit }) => ({ name, fit, priceOf: fitPrice(this.runs, priced.get(name) ?? []) }));
    this.models = new Map(models.map((model) => [model.name, model]));
    return this.models;
  }

  /** The model of one attempt of a call in the run table. */
  of(call: number, row: number): Model | undefined {
    const key = modelKeyOf(this.runs, call, row);
    if (key < 0) return undefined;
    this.byKey[key] ??= this.all.get(modelNameOf(this.runs, key));
    return this.byKey[key];
  }
}

/** Null for a row without token counts. */
export function tokensOf(runs: RunTable, row: number): Tokens | null {
  const { inputTokens, cachedTokens, outputTokens } = tokenCallOf(runs, row);
  if (!(inputTokens > 0 || outputTokens > 0)) return null;
  return {
    inputTokens: inputTokens || 0,
    cachedTokens: cachedTokens || 0,
    outputTokens: outputTokens || 0,
    reasoningTokens: runs.rows.reasoningTokens?.[row] || 0,
  };
}

/** A model at work on some tokens. */
interface Workload {
  fit: SpeedFit;
  tokens: Tokens;
}

/** Changes a reply to what it would have been, with the same luck, for another model or other tokens. */
export function resize(reply: Reply, from: Workload, to: Workload): void {
  const whole = ({ fit, tokens }: Workload): number => expectedMs(fit, tokens);
  const { ms, firstTokenMs = 0 } = reply;
  if (!isStreamed(ms, reply.firstTokenMs)) {
    reply.ms = shifted(ms, whole(from), whole(to));
    if (reply.firstTokenMs !== undefined) reply.firstTokenMs = reply.ms;
    return;
  }
  // Most models reason unseen before their first token. Some stream their reasoning, and their first token comes too soon for that.
  const isHidden = 2 * firstTokenMs >= from.fit.output.msPerToken * from.tokens.reasoningTokens;
  const wait = ({ fit, tokens }: Workload): number =>
    expectedMs(fit, { ...tokens, outputTokens: isHidden ? tokens.reasoningTokens : 0 });
  const fromMs = whole(from) - wait(from);
  const toMs = whole(to) - wait(to);
  const writingMs = ms - firstTokenMs;
  reply.firstTokenMs = shifted(firstTokenMs, wait(from), wait(to));
  // A slow stream is slow for each token, so fewer tokens save their whole share.
  reply.ms = reply.firstTokenMs + (toMs < fromMs ? (writingMs * toMs) / fromMs : shifted(writingMs, fromMs, toMs));
}

/** A time that was expected to be `fromMs`, once it is expected to be `toMs`. A stall does not shrink with the tokens. */
function shifted(ms: number, fromMs: number, toMs: number): number {
  return fromMs > 0 && ms <= STALL_FACTOR * fromMs ? (ms * toMs) / fromMs : ms + toMs - fromMs;
}

/** By model: the first of its answers that have a price. */
function pricedRows(runs: RunTable, modelCount: number): Map<string, number[]> {
  const { costUsd, status } = runs.rows;
  const { count, firstAttempt, attemptRows } = runs.calls;
  const byName = new Map<string, number[]>();
  const byKey: number[][] = [];
  let left = modelCount * PRICED_CALLS;
  for (let call = 0; costUsd && call < count && left > 0; call++) {
    const row = attemptRows[firstAttempt[call + 1] - 1];
    const key = modelKeyOf(runs, call, row);
    if (key < 0 || !(costUsd[row] >= 0) || !isAnswer(status[row])) continue;
    if (!byKey[key]) {
      byKey[key] = byName.get(modelNameOf(runs, key)) ?? [];
      byName.set(modelNameOf(runs, key), byKey[key]);
    }
    if (byKey[key].length === PRICED_CALLS) continue;
    byKey[key].push(row);
    left--;
  }
  return byName;
}

const freshInput = ({ inputTokens, cachedTokens }: Tokens): number => inputTokens - cachedTokens;
const cached = ({ cachedTokens }: Tokens): number => cachedTokens;
const input = ({ inputTokens }: Tokens): number => inputTokens;
const output = ({ outputTokens }: Tokens): number => outputTokens;
const perCall = (): number => 1;

/** The ways in which providers bill, most detailed first. */
const TARIFFS = [
  [freshInput, cached, output, perCall],
  [freshInput, cached, output],
  [input, output, perCall],
  [input, output],
  [output, perCall],
  [input, perCall],
];

/** The first tariff that the calls can tell and that has no rate below zero; failing that, the mean price of a call. */
function fitPrice(runs: RunTable, rows: readonly number[]): Model['priceOf'] {
  if (rows.length === 0) return null;
  const usdOf = (row: number): number => runs.rows.costUsd?.[row] ?? 0;
  const meanUsd = mean(rows.map(usdOf));
  const calls = rows.flatMap((row) => {
    const tokens = tokensOf(runs, row);
    return tokens && usdOf(row) > 0 ? [{ tokens, usd: usdOf(row) }] : [];
  });
  const pricesUsd = Float64Array.from(calls, ({ usd }) => usd);
  for (const parts of TARIFFS) {
    const columns = parts.map((part) => Float64Array.from(calls, ({ tokens }) => part(tokens)));
    if (calls.length <= parts.length || columns.some((column) => !column.some(Boolean))) continue;
    const rates = robustFit(columns, pricesUsd)?.coefficients;
    if (!rates?.every((rate) => rate > -1e-9 * meanUsd)) continue;
    return (tokens) => parts.reduce((usd, part, i) => usd + Math.max(0, rates[i]) * part(tokens), 0);
  }
  return () => meanUsd;
}
