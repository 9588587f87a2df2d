import { Document, isScalar, type Node, Scalar, visit, type YAMLMap, type YAMLSeq } from 'yaml';
import {
  type Attempts,
  DEFAULT_PERCENTILE,
  type DesignNode,
  type Flow,
  type Ladder,
  type Spread,
  stepsOf,
} from '../core/design.js';
import { writeDuration } from '../core/duration.js';
import { toDigits, unicodeEscape } from '../core/format.js';
import type { ReadingOptions } from '../core/reading.js';
import { USUAL_HANG_MS } from '../design/limits.js';

const HEADER = ` The latency budget of this agent.
   budget plan                   can the design hold?
   budget analyze ledger.jsonl   do real runs hold it?`;
const EXAMPLE_GROUP = ` - parallel:
     - { tool: fetch, timeout: 1s, retries: 1 }
     - { tool: lookup, budget: 200ms } # a line item fixed by hand`;
const EXAMPLE_LADDER = ` A step that falls back from one provider to the next names its ladder: \`ladder: web\`.
 ladders:
   web:
     mode: hurried
     rungs:
       - { provider: free, timeout: 600ms, hitRate: 0.6, cost: 0 }
       - { provider: paid, timeout: 1s, cost: 0.001 }

`;
const EXAMPLE_RULES = ' rules: { too-few-runs: error } # the severity of a finding: error, warning or off';

/** A commented design file. Flows without steps get examples if `hasExamples`. */
export function writeDesign(flows: readonly Flow[], reading: ReadingOptions, hasExamples: boolean): string {
  const ladderNames = nameLadders(flows);
  const document = new Document({});
  const addSection = (key: string, value: unknown, note?: string): void => {
    const name = Object.assign(new Scalar(key), { spaceBefore: key !== 'flows' });
    document.set(name, noted(nodeOf(value), note));
  };
  addSection('flows', new Map(flows.map((flow) => [flow.name, flowNode(flow, ladderNames, hasExamples)])));
  if (ladderNames.size > 0)
    addSection('ladders', new Map([...ladderNames].map(([ladder, name]) => [name, ladderData(ladder)])));
  const ledger = readingData(reading);
  if (Object.values(ledger).some((value) => value !== undefined)) addSection('ledger', ledger, 'how to read it');
  document.commentBefore = HEADER;
  document.comment = (ladderNames.size > 0 ? '' : EXAMPLE_LADDER) + EXAMPLE_RULES;
  // A name from a ledger may hold anything. In double quotes it stays on one line, with its control characters escaped.
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string' && !/^[\w./@-]+$/.test(scalar.value)) scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });

  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true })
    .replace(/[\x7f-\x9f\p{Bidi_Control}\u2028\u2029\ufeff]/gu, unicodeEscape);
}

const nodeOf = (value: unknown, flow = false): Node =>
  new Document().createNode(value, { flow, aliasDuplicateObjects: false });
/** A mapping or list on one line. */
const inline = (value: unknown): Node => nodeOf(value, true);

/** A note stands after a value on one line, and above a longer one. */
function noted(node: Node, note: string | undefined): Node {
  if (note !== undefined) node[isScalar(node) || (node as YAMLMap).flow ? 'comment' : 'commentBefore'] = ` ${note}`;
  return node;
}

const exact = (ms?: number): string | undefined => (ms === undefined ? undefined : writeDuration(ms));
const short = (value?: number): number | undefined => (value === undefined ? undefined : toDigits(value, 3));
/** Measurements need no finer step than a millisecond, unless they are only a few. */
const measured = (ms?: number): string | undefined => exact(ms !== undefined && ms >= 100 ? Math.round(ms) : short(ms));
const measuredSpread = (ms?: Partial<Spread>): object | undefined =>
  ms && { p50: measured(ms.p50 ?? ms.p95), p95: measured(ms.p95), p99: measured(ms.p99) };

function flowNode(flow: Flow, ladderNames: Map<Ladder, string>, hasExamples: boolean): Node {
  const { budgetMs, percentile, ttftMs, overheadMs, steps } = flow;
  const value = (text: unknown, note?: string): Node | undefined =>
    text === undefined ? undefined : noted(nodeOf(text), note);
  const listed =
    steps.length > 0
      ? noted(nodeOf(steps.map((node) => stepNode(node, ladderNames))), 'one after another, as measured')
      : undefined;
  const unset = [
    "This flow is matched to the ledger's flow field; a lone flow takes a ledger without one.",
    ...(budgetMs === undefined
      ? ['budget: 10s # your promise for a whole run: nothing is checked until you set it']
      : []),
    ...(ttftMs === undefined ? ['ttft: 2s # a promise for the first token'] : []),
    'cost: 0.02 # a promise for the mean cost of a run, in US dollars',
  ];
  const keys = {
    budget: value(exact(budgetMs), 'your promise for a whole run'),
    percentile: value(percentile, percentile === DEFAULT_PERCENTILE ? '19 runs in 20 must keep it' : undefined),
    ttft: exact(ttftMs),
    overhead: value(
      measured(overheadMs),
      'the mean time between the calls of a run; only `plan --ledger` sees its tail',
    ),
    steps: hasExamples ? exampleSteps() : listed,
  };
  return noted(nodeOf(keys), unset.join('\n '));
}

function exampleSteps(): Node {
  const steps = nodeOf([
    noted(inline({ model: 'plan' }), 'add p50: 800ms, p95: 1.5s to each step for a prediction'),
    noted(inline({ tool: 'search', times: 3 }), 'times: { p50: 3, p95: 8 } for a loop'),
    inline({ model: 'write' }),
  ]) as YAMLSeq<Node>;
  steps.items[2].commentBefore = EXAMPLE_GROUP;
  return noted(steps, 'one after another; replace these with your own');
}

function stepNode(node: DesignNode, ladderNames: Map<Ladder, string>): Node {
  const { p50, p95 } = node.times;
  const count = p50 === 1 ? undefined : p50;
  const times = p50 === p95 ? count : { p50, p95 };
  if (node.type !== 'step') {
    const children = nodeOf(node.children.map((child) => stepNode(child, ladderNames)));
    const note = 'isEither' in node ? 'alternatives: a run takes one of these, so the longest counts' : undefined;
    return nodeOf({ times, [node.type]: noted(children, note) });
  }
  const ladder = node.ladder && ladderNames.get(node.ladder);
  return lineOf({ [node.kind]: node.name, times, ...(ladder === undefined ? figureData(node) : { ladder }) });
}

/** A step or rung on one line, or with one key on each if it has many. */
function lineOf(keys: Record<string, unknown>): Node {
  if (JSON.stringify(keys).length <= 120) return inline(keys);
  return nodeOf(
    new Map(Object.entries(keys).flatMap(([key, value]) => (value === undefined ? [] : [[key, inline(value)]]))),
  );
}

function figureData({ p50Ms, p95Ms, p99Ms, hangs, ttftMs, writing, costUsd }: Attempts): Record<string, unknown> {
  const share = short(hangs?.share);
  return {
    p50: measured(p50Ms),
    p95: measured(p95Ms),
    p99: measured(p99Ms),
    ttft: measuredSpread(ttftMs),
    base: measuredSpread(writing?.baseMs),
    outputTokens: writing?.tokens,
    tokensPerSecond: writing?.tokensPerSecond,
    hangs: hangs && hangs.ms.p50 !== USUAL_HANG_MS ? { share, ...measuredSpread(hangs.ms) } : share,
    cost: short(costUsd),
  };
}

/** A ladder is named after its step, and numbered where two flows have that step. */
function nameLadders(flows: readonly Flow[]): Map<Ladder, string> {
  const [names, taken] = [new Map<Ladder, string>(), new Set<string>()];
  for (const { ladder } of stepsOf(flows.flatMap(({ steps }) => steps))) {
    if (!ladder || names.has(ladder)) continue;
    let { name } = ladder;
    for (let number = 2; taken.has(name); number++) name = `${ladder.name}-${number}`;
    names.set(ladder, name);
    taken.add(name);
  }
  return names;
}

function ladderData({ rungs }: Ladder): object {
  return {
    rungs: rungs.map((rung) =>
      lineOf({
        provider: rung.provider,
        timeout: exact(rung.timeoutMs),
        retries: rung.retries,
        backoff: exact(rung.backoffMs),
        hitRate: short(rung.hitRate),
        ...figureData(rung),
      }),
    ),
  };
}

function readingData({ runGapMs, ...same }: ReadingOptions): Record<string, unknown> {
  const entries = Object.entries({ ...same, runGap: exact(runGapMs) });
  const isEmpty = (value: unknown): boolean =>
    value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
  return Object.fromEntries(entries.flatMap(([key, value]) => (isEmpty(value) ? [] : [[key, inline(value)]])));
}
