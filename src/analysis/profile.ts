import { Kind, Mark, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { groupBy } from '../core/lists.js';
import type { TimeParts } from '../core/reports/analyze.js';
import { answerOf, CallLayout, type Frames, type RunTable } from '../core/run-table.js';
import { prefetchFor } from '../ledger/scan/prefetch.js';
import { hasModels, modelCallsOf, modelKeyOf, modelNameOf } from './models/model-calls.js';

const CALL_KINDS = Kind.Queue + 1;

/** Sums over some calls. */
export class CallTotals {
  calls = 0;
  /** The time that runs waited for them, which is less than their own where calls overlap. */
  awaitedMs = 0;
  latencyMs = 0;
  /** The parts of that before the answering attempt: ahead of another try of the same provider, or of the next one. */
  retryMs = 0;
  fallThroughMs = 0;
  retries = 0;
  fallThroughs = 0;
  rateLimits = 0;
  /** Each count is summed over the calls that have it. */
  ttftCalls = 0;
  ttftMs = 0;
  outputCalls = 0;
  outputTokens = 0;
  inputCalls = 0;
  inputTokens = 0;
  cachedTokens = 0;
}

const TOTALS = Object.keys(new CallTotals()) as (keyof CallTotals)[];

/** The calls of one step to one model in one scope. A part of kind Other is time in which no call ran. */
export interface StepPart {
  kind: Kind;
  step: string;
  /** Empty where there is none. */
  model: string;
  scope: string;
  /** False where the provider or the step stands for a model that the rows do not name. */
  namesModel: boolean;
  totals: CallTotals;
}

/** Where the time of some runs went. Each instant belongs to one part, so the parts add up to `latencyMs`. */
export interface Profile {
  runs: number;
  latencyMs: number;
  parts: StepPart[];
}

export function profileOf(runs: RunTable, selected: Int32Array): Profile {
  return profilesOf(runs, selected, 1, () => 0)[0];
}

/** A profile for each of some groups of runs, which are numbered from 0. */
export function profilesOf(
  runs: RunTable,
  selected: Int32Array,
  groupCount: number,
  groupOf: (run: number) => number,
): Profile[] {
  const profilers = Array.from({ length: groupCount }, () => new Profiler(runs));
  const { model, provider, status, latencyMs, ttftMs, inputTokens, outputTokens } = runs.rows;
  const columns = [model?.codes, provider?.codes, status, latencyMs, ttftMs, inputTokens, outputTokens];
  const prefetch = prefetchFor(selected.length, runs.count, columns);
  for (let i = 0; i < selected.length; i++) {
    prefetch.reach(runs.firstRow[selected[i]]);
    profilers[groupOf(selected[i])].add(selected[i]);
  }
  return profilers.map((profiler) => profiler.finish());
}

interface OpenPart extends StepPart {
  modelKey: number;
  scopeCode: number;
  /** All parts of its step, by model, scope and kind. */
  variants: Map<number, OpenPart>;
}

/** Adds runs up one by one. */
class Profiler {
  private count = 0;
  private latencyMs = 0;
  private readonly parts: StepPart[] = [];
  /** By step code, with holes: the part that its latest call went to. */
  private readonly latest: OpenPart[] = [];
  /** The time with no call running, by the name code of the innermost span that covers it. */
  private readonly idleMs = new Map<number, number>();
  private readonly hasModels: boolean;
  private readonly modelCalls: Uint8Array | null;

  constructor(private readonly runs: RunTable) {
    this.hasModels = hasModels(runs);
    this.modelCalls = modelCallsOf(runs);
  }

  add(run: number): void {
    const { firstCall, layout, latencyMs, frames } = this.runs;
    const sumMs = this.addCalls(firstCall[run], firstCall[run + 1]);
    if (layout[run] === CallLayout.Overlapping || sumMs > latencyMs[run]) this.takeOffOverlap(run, sumMs);
    if (frames) this.addGaps(run, frames);
    this.count++;
    this.latencyMs += latencyMs[run];
  }

  /** Gives the sum of their latencies. */
  private addCalls(from: number, to: number): number {
    const { latest, modelCalls } = this;
    const hasScopes = this.runs.rows.scope !== null;
    const { step, kind, latencyMs, firstAttempt } = this.runs.calls;
    let sumMs = 0;
    for (let call = from; call < to; call++) {
      let part = latest[step[call]];
      const isModelCall = modelCalls !== null && modelCalls[call] === 1;
      // Without a model or a scope, a call's step and kind tell its part.
      if (isModelCall || hasScopes || part?.kind !== kind[call] || part.modelKey >= 0) part = this.partOf(call);
      const { totals } = part;
      totals.calls++;
      if (latencyMs[call] > 0) {
        totals.latencyMs += latencyMs[call];
        sumMs += latencyMs[call];
      }
      if (firstAttempt[call + 1] - firstAttempt[call] > 1) this.addLostTime(call, totals);
      if (isModelCall) this.addTokens(answerOf(this.runs, call), totals);
    }
    return sumMs;
  }

  /** Rounded times, or calls without times beside a run's own record, can also add up to more than the run. */
  private takeOffOverlap(run: number, sumMs: number): void {
    const { firstCall, layout, latencyMs, calls } = this.runs;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      const ms = calls.latencyMs[call] || 0;
      const awaitedMs = layout[run] === CallLayout.Overlapping ? calls.awaitedMs[call] : (ms * latencyMs[run]) / sumMs;
      this.partOf(call).totals.awaitedMs -= ms - awaitedMs;
    }
  }

  private addGaps(run: number, { firstFrame, name, idleMs }: Frames): void {
    for (let frame = firstFrame[run]; frame < firstFrame[run + 1]; frame++) {
      if (idleMs[frame] > 0) this.idleMs.set(name[frame], (this.idleMs.get(name[frame]) ?? 0) + idleMs[frame]);
    }
  }

  private partOf(call: number): OpenPart {
    const { runs } = this;
    const { calls, rows } = runs;
    const latest = this.latest[calls.step[call]];
    const row = answerOf(runs, call);
    const kind = calls.kind[call];
    const modelKey = this.hasModels ? modelKeyOf(runs, call, row) : -1;
    const scopeCode = rows.scope?.codes[row] ?? 0;
    if (latest?.kind === kind && latest.modelKey === modelKey && latest.scopeCode === scopeCode) return latest;
    const step = calls.step[call];
    const variants = latest?.variants ?? new Map<number, OpenPart>();
    const key = ((modelKey + 1) * (rows.scope?.names.size ?? 1) + scopeCode) * CALL_KINDS + kind;
    let part = variants.get(key);
    if (!part) {
      const model = modelKey < 0 ? '' : modelNameOf(runs, modelKey);
      const names = { step: rows.step.names.nameOf(step), model, scope: rows.scope?.names.nameOf(scopeCode) ?? '' };
      part = {
        kind,
        namesModel: Boolean(rows.model?.codes[row]) && modelKey >= 0,
        totals: new CallTotals(),
        modelKey,
        scopeCode,
        variants,
        ...names,
      };
      variants.set(key, part);
      this.parts.push(part);
    }
    this.latest[step] = part;
    return part;
  }

  /** The time before the answering attempt is shared out among the attempts before it, by their lengths. */
  private addLostTime(call: number, totals: CallTotals): void {
    const { calls, rows } = this.runs;
    const providers = rows.provider?.codes;
    const answer = answerOf(this.runs, call);
    let retriedMs = 0;
    let passedOnMs = 0;
    let allMs = 0;
    for (let at = calls.firstAttempt[call]; calls.attemptRows[at] !== answer; at++) {
      const row = calls.attemptRows[at];
      // An attempt that failed at once still brought on the wait after it.
      const ms = Math.max(1, rows.latencyMs[row] || 0);
      allMs += ms;
      // One that lost to its hedge did not fail: it was slow.
      if (rows.status[row] === Status.Cancelled) continue;
      if (rows.marks[row] & Mark.RateLimited) totals.rateLimits++;
      if (providers?.[row] === providers?.[calls.attemptRows[at + 1]]) {
        totals.retries++;
        retriedMs += ms;
      } else {
        totals.fallThroughs++;
        passedOnMs += ms;
      }
    }
    const share = Math.min(calls.fallThroughMs[call], calls.latencyMs[call]) / allMs;
    if (!(allMs > 0 && share > 0)) return;
    totals.retryMs += share * retriedMs;
    totals.fallThroughMs += share * passedOnMs;
  }

  private addTokens(row: number, totals: CallTotals): void {
    const { outputTokens, inputTokens, cachedTokens, ttftMs } = this.runs.rows;
    if (outputTokens && outputTokens[row] >= 0) {
      totals.outputCalls++;
      totals.outputTokens += outputTokens[row];
    }
    if (inputTokens && inputTokens[row] >= 0) {
      totals.inputCalls++;
      totals.inputTokens += inputTokens[row];
      totals.cachedTokens += cachedTokens?.[row] || 0;
    }
    if (ttftMs && ttftMs[row] >= 0) {
      totals.ttftCalls++;
      totals.ttftMs += ttftMs[row];
    }
  }

  /** Call this once, after the last run. */
  finish(): Profile {
    // So far, `awaitedMs` only holds what overlaps have taken off.
    for (const { totals } of this.parts) totals.awaitedMs += totals.latencyMs;
    const gaps = Array.from(this.idleMs, ([code, ms]) => gapPart(this.runs.frames?.names.nameOf(code) ?? '', ms));
    const parts = [...this.parts, ...gaps];
    const rest = gapPart('', this.latencyMs - totalOf(parts).awaitedMs);
    return { runs: this.count, latencyMs: this.latencyMs, parts: [...parts, rest] };
  }
}

function gapPart(scope: string, awaitedMs: number): StepPart {
  return {
    kind: Kind.Other,
    step: '',
    model: '',
    namesModel: false,
    scope,
    totals: Object.assign(new CallTotals(), { awaitedMs }),
  };
}

export function totalOf(parts: readonly StepPart[]): CallTotals {
  if (parts.length === 1) return parts[0].totals;
  const total = new CallTotals();
  for (const { totals } of parts) for (const key of TOTALS) total[key] += totals[key];
  return total;
}

export function joinProfiles(a: Profile, b: Profile): Profile {
  return { runs: a.runs + b.runs, latencyMs: a.latencyMs + b.latencyMs, parts: [...a.parts, ...b.parts] };
}

/** A total as a mean per run, to three decimals. */
export const perRun = (total: number, runs: number): number =>
  runs > 0 ? Math.round((1000 * total) / runs) / 1000 : 0;

/** The means per run. */
export function meansOf({ runs, latencyMs, parts }: Profile): { latencyMs: number; calls: number; timeMs: TimeParts } {
  const [model, tool, queue, gaps] = [Kind.Model, Kind.Tool, Kind.Queue, Kind.Other].map((kind) =>
    totalOf(parts.filter((part) => part.kind === kind)),
  );
  const meanMs = ({ awaitedMs }: CallTotals): number => Math.max(0, roundMs(awaitedMs / runs));
  return {
    latencyMs: roundMs(latencyMs / runs),
    calls: (model.calls + tool.calls) / runs,
    timeMs: { queue: meanMs(queue), model: meanMs(model), tool: meanMs(tool), overhead: meanMs(gaps) },
  };
}

/** By step name: its share of the time of all the runs. */
export function timeSharesOf({ parts, latencyMs }: Profile): Map<string, number> {
  const steps = groupBy(latencyMs > 0 ? parts.filter(({ kind }) => kind !== Kind.Other) : [], ({ step }) => step);
  return new Map(Array.from(steps, ([name, own]) => [name, Number((totalOf(own).awaitedMs / latencyMs).toFixed(6))]));
}
