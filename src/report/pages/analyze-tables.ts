import {
  changeText,
  counted,
  formatCount,
  formatMs,
  formatShare,
  formatUsd,
  listed,
  toDigits,
  UNKNOWN,
} from '../../core/format.js';
import type { Comparison, FlowAnalysis, ModelFigures, StepFigures } from '../../core/reports/analyze.js';
import type { InputSummary, Percentiles } from '../../core/reports/common.js';
import { type Block, type Cell, muted, table } from '../page.js';
import { intervalText, isOverLineItem, markedOver, verdictCell } from '../wording.js';

const MOST_ROWS = 12;
/** A step that is over its line item ranks as if it had this much more of the time. */
const OVER_SHARE = 0.1;
/** A scope is no more than its one call if the call takes this share of it. */
const SAME_SHARE = 0.9;

const at = (percentiles: Percentiles | null, name: keyof Percentiles): string => formatMs(percentiles?.[name] ?? null);
const unlessNone = (value: number | null, format: (value: number) => string): string => (value ? format(value) : '');

/** The first rows, and one that counts the rest. */
function few(rows: Cell[][], what: string): Cell[][] {
  if (rows.length <= MOST_ROWS + 1) return rows;
  const rest: Cell = { text: `${formatCount(rows.length - MOST_ROWS)} more ${what} in --json`, tone: 'muted' };
  return [...rows.slice(0, MOST_ROWS), rows[0].map((_, i) => (i === 0 ? rest : ''))];
}

/** In the order of the run if all fit, and else with the heaviest first. */
function heaviestFirst<Item>(items: Item[], weightOf: (item: Item) => number): Item[] {
  return items.length <= MOST_ROWS + 1 ? items : items.toSorted((a, b) => weightOf(b) - weightOf(a));
}

const p95Of = ({ latencyMs, lineItemMs }: Pick<StepFigures, 'latencyMs' | 'lineItemMs'>): Cell =>
  markedOver(latencyMs?.p95 ?? null, lineItemMs);
const tokens = (percentiles: Percentiles | null): string => (percentiles ? formatCount(percentiles.p50) : '');

/** Steps that an error finding names, and the one that is the first cause, are never among those left out. */
function byInterest({ steps, slowRuns, baseline }: FlowAnalysis, atFault?: Set<string | undefined>): StepFigures[] {
  const causes = [baseline?.causes[0]?.step, slowRuns?.causes[0]?.step];
  const blame = ({ name }: StepFigures): number => 2 * Number(causes.includes(name)) + Number(atFault?.has(name) ?? 0);
  return heaviestFirst(
    steps,
    (step) => 2 * blame(step) + (isOverLineItem(step) ? OVER_SHARE : 0) + (step.timeShare ?? 0),
  );
}

export function stepTable(flow: FlowAnalysis, atFault: Set<string | undefined>): Block[] {
  const rows = byInterest(flow, atFault).map((step): Cell[] => [
    step.name,
    step.kind,
    formatCount(step.calls),
    unlessNone(step.failed, formatCount),
    at(step.latencyMs, 'p50'),
    p95Of(step),
    formatMs(step.lineItemMs),
    flow.steps.length > 1 ? formatShare(step.timeShare) : '',
  ]);
  return [
    table(['step', 'kind', 'calls', 'failed', 'p50', 'p95', 'line item', 'of time'], few(rows, 'steps'), 2),
    ...(flow.steps.some(isOverLineItem) ? [muted('▲ marks a p95 that is over its line item.')] : []),
  ];
}

/** A graph node that is just one call of its own name says no more than the table of steps. */
export function scopeTable({ scopes, steps }: FlowAnalysis): Block {
  const stepsMs = new Map(steps.map(({ name, latencyMs }) => [name, latencyMs?.p95 ?? 0]));
  const telling = scopes.filter(
    ({ name, calls, latencyMs, lineItemMs }) =>
      lineItemMs !== null || calls !== 1 || (stepsMs.get(name) ?? 0) < SAME_SHARE * (latencyMs?.p95 ?? 0),
  );
  const rows = heaviestFirst(telling, (scope) =>
    isOverLineItem(scope) ? Number.MAX_VALUE : (scope.latencyMs?.p99 ?? 0),
  ).map((scope): Cell[] => [
    scope.name,
    formatCount(scope.count),
    at(scope.latencyMs, 'p50'),
    p95Of(scope),
    formatMs(scope.lineItemMs),
    formatCount(toDigits(scope.calls, 2)),
    unlessNone(Math.round(scope.idleMs), formatMs),
  ]);
  return table(['sub-agent or node', 'times', 'p50', 'p95', 'line item', 'calls each', 'no call'], few(rows, 'scopes'));
}

/** What the most used model spends its time on, which says whether shorter answers or shorter prompts would help. */
function sharesText(models: ModelFigures[]): string {
  const model = models.find(({ outputShare }) => outputShare);
  if (!model) return '';
  const reading = model.inputShare === null ? '' : ` and ${formatShare(model.inputShare)} reading input`;
  return `${model.name} spends ${formatShare(model.outputShare)} of its time writing output${reading}. `;
}

/** The tokens of each model step, and the speed of each model whose calls tell any of it. */
export function modelTables(flow: FlowAnalysis): Block[] {
  const both = (percentiles: Percentiles | null, format: (value: number) => string): string =>
    percentiles ? [...new Set([percentiles.p50, percentiles.p95].map(format))].join('–') : '';
  const steps = byInterest(flow)
    .filter(({ inputTokens, outputTokens, ttftMs }) => inputTokens ?? outputTokens ?? ttftMs)
    .map(({ name, inputTokens, outputTokens, ttftMs }): Cell[] => [
      name,
      both(inputTokens, formatCount),
      both(outputTokens, formatCount),
      both(ttftMs, formatMs),
    ]);
  const models = flow.models
    .filter(({ outputTokensPerSecond, msPer1kInputTokens }) => outputTokensPerSecond ?? msPer1kInputTokens)
    .map((model): Cell[] => [
      model.name,
      formatMs(model.baseMs),
      model.outputTokensPerSecond ? formatCount(toDigits(model.outputTokensPerSecond, 3)) : UNKNOWN,
      formatMs(model.msPer1kInputTokens),
      formatShare(model.explained),
      unlessNone(model.stallShare, formatShare),
    ]);
  const key =
    `${sharesText(flow.models)}A call takes the base plus its tokens at these rates, which explains that share of ` +
    'the variance. A stall takes over twice as long.';
  return [
    table(['model step (p50–p95)', 'tokens in', 'tokens out', 'first token'], few(steps, 'steps')),
    table(['model', 'base', 'tokens/s', 'per 1k in', 'explained', 'stalls'], few(models, 'models')),
    ...(models.length > 0 ? [muted(key)] : []),
  ];
}

export function rungTable(flow: FlowAnalysis): Block {
  const rows = byInterest(flow)
    .filter(({ isLadder, fallThroughMs }) => isLadder || fallThroughMs > 0)
    .flatMap(({ name, rungs, fallThroughMs, savedUsd }) =>
      rungs.map(({ provider, attempts, hitRate, latencyMs, timeoutMs }, i): Cell[] => [
        provider === name ? name : `${name} › ${provider}`,
        formatCount(attempts),
        formatShare(hitRate),
        at(latencyMs, 'p50'),
        at(latencyMs, 'p95'),
        formatMs(timeoutMs),
        i === 0 ? formatMs(fallThroughMs) : '',
        i === 0 && savedUsd !== null ? formatUsd(savedUsd) : '',
      ]),
    );
  return table(['rung', 'tries', 'hits', 'p50', 'p95', 'timeout', 'lost/call', 'saved/call'], few(rows, 'rungs'));
}

export function groupTable({ groups }: FlowAnalysis, by: string | null): Block[] {
  if (!groups || !by) return [];
  const rows = groups.map(({ name, runs, latencyMs, verdict, calls, callLatencyMs }): Cell[] => [
    name,
    unlessNone(runs, formatCount),
    at(latencyMs, 'p50'),
    at(latencyMs, 'p95'),
    verdictCell(verdict ?? '', verdict),
    formatCount(calls),
    at(callLatencyMs, 'p50'),
    at(callLatencyMs, 'p95'),
  ]);
  return [table([by, 'runs', 'p50', 'p95', 'verdict', 'calls', 'call p50', 'call p95'], few(rows, 'values'))];
}

const COMPARISONS: Record<Comparison['verdict'], string> = {
  slower: 'Slower than',
  faster: 'Faster than',
  unchanged: 'No slower than',
  unclear: 'Too few runs to compare with',
};

/** Whole runs and then each step, before and now. */
export function baselineTables({ baseline }: FlowAnalysis, input: InputSummary | null): Block[] {
  if (!baseline) return [];
  const signedMs = (ms: number): string => `${ms > 0 ? '+' : ''}${formatMs(ms)}`;
  const runs = Object.entries(baseline.changes).map(
    ([name, { beforeMs, afterMs, change, changeMs, intervalMs }]): Cell[] => [
      name,
      formatMs(beforeMs),
      formatMs(afterMs),
      changeText(change),
      signedMs(changeMs) + intervalText(intervalMs, signedMs, ' to '),
    ],
  );
  const change = (before: string, after: string): string =>
    before === after ? after : `${before || UNKNOWN} → ${after || UNKNOWN}`;
  // Counts that did not change are left blank, so that a column of them drops out.
  const ifChanged = (before: string, after: string): string =>
    before === after || !before || !after ? '' : change(before, after);
  const calls = (perRun: number): string => formatCount(toDigits(perRun, 2));
  const blamed = baseline.causes[0]?.step;
  const steps = heaviestFirst(baseline.steps, ({ name, addedMs }) =>
    name === blamed ? Infinity : Math.abs(addedMs),
  ).map((step): Cell[] => [
    step.name,
    change(at(step.beforeMs, 'p50'), at(step.afterMs, 'p50')),
    change(at(step.beforeMs, 'p95'), at(step.afterMs, 'p95')),
    ifChanged(calls(step.beforeCallsPerRun), calls(step.afterCallsPerRun)),
    ifChanged(tokens(step.beforeInputTokens), tokens(step.afterInputTokens)),
    ifChanged(tokens(step.beforeOutputTokens), tokens(step.afterOutputTokens)),
    step.name === blamed ? { text: signedMs(step.addedMs), tone: 'bad' } : signedMs(step.addedMs),
  ]);
  const size = counted(baseline.runs, baseline.successfulOnly ? 'successful run' : 'run');
  const files = input?.files.length ? ` in ${listed(input.files, 2)}` : '';
  return [
    { type: 'heading', text: `${COMPARISONS[baseline.verdict]} the baseline: ${size}${files}` },
    table(['run', 'baseline', 'now', 'change', 'with 95% interval'], runs),
    table(['step', 'p50', 'p95', 'calls', 'tokens in', 'tokens out', 'per run'], few(steps, 'steps')),
  ];
}
