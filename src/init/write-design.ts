import { stringify } from 'yaml';
import {
  type Attempts,
  DEFAULT_PERCENTILE,
  type DesignNode,
  type Flow,
  type Group,
  type Ladder,
  stepsOf,
  type Times,
} from '../core/design.js';
import { writeDuration } from '../core/duration.js';
import type { ReadingOptions } from '../core/reading.js';

/** A design has no "either", so branches of which a run takes one are a parallel group. */
export interface Alternatives extends Group {
  isEither: true;
}

const HEADER = [
  '# The latency budget of this agent.',
  '#   budget plan                   can the design hold?',
  '#   budget analyze ledger.jsonl   do real runs hold it?',
];
const EXAMPLE_STEPS = [
  '    steps:  # one after another; replace these with your own',
  '      - { model: plan }  # add p50: 800ms, p95: 1.5s to each step for a prediction',
  '      - { tool: search, times: 3 }  # times: { p50: 3, p95: 8 } for a loop',
  '      # - parallel:',
  '      #     - { tool: fetch, timeout: 1s, retries: 1 }',
  '      #     - { tool: lookup, budget: 200ms }  # a line item fixed by hand',
  '      - { model: write }',
];
const EXAMPLE_LADDER = [
  '# A step that falls back from one provider to the next names its ladder: `ladder: web`.',
  '# ladders:',
  '#   web:',
  '#     mode: hurried',
  '#     rungs:',
  '#       - { provider: free, timeout: 600ms, hitRate: 0.6, cost: 0 }',
  '#       - { provider: paid, timeout: 1s, cost: 0.001 }',
];

/** A commented design file. Flows without steps get examples if `hasExamples`. */
export function writeDesign(flows: readonly Flow[], reading: ReadingOptions, hasExamples: boolean): string {
  const ladderNames = nameLadders(flows);
  const ladders = [...ladderNames].flatMap(([ladder, name]) => ladderLines(ladder, name));
  const sections = [
    [...HEADER, 'flows:', ...flows.flatMap((flow) => flowLines(flow, ladderNames, hasExamples))],
    ladders.length > 0 ? ['ladders:', ...ladders] : EXAMPLE_LADDER,
    readingLines(reading),
    ['# rules: { too-few-runs: error }  # the severity of a finding: error, warning or off'],
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? [lines.join('\n')] : [])).join('\n\n')}\n`;
}

/** A name as YAML that reads back as the same text, whatever it holds. */
function scalar(text: string): string {
  if (/^[A-Za-z][\w./-]*$/.test(text)) return stringify(text).trimEnd();
  const escaped = (letter: string): string => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029\ufeff]/gu, escaped);
}

function mapping(entries: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(entries).flatMap(([key, value]) => (value === undefined ? [] : [`${key}: ${value}`]));
  return `{ ${pairs.join(', ')} }`;
}

const exact = (ms?: number): string | undefined => (ms === undefined ? undefined : writeDuration(ms));
const short = (value?: number): number | undefined => (value === undefined ? undefined : Number(value.toPrecision(3)));
/** Measurements need no finer step than a millisecond, unless they are only a few. */
const measured = (ms?: number): string | undefined => exact(ms !== undefined && ms >= 100 ? Math.round(ms) : ms);

function flowLines(flow: Flow, ladderNames: Map<Ladder, string>, hasExamples: boolean): string[] {
  const { name, budgetMs, percentile, ttftMs, overheadMs, steps } = flow;
  const stepLines =
    steps.length > 0 ? ['    steps:  # one after another, as measured', ...nodeLines(steps, 6, ladderNames)] : [];
  return [
    `  ${scalar(name)}:  # matched to the ledger's flow field; a lone flow takes a ledger without one`,
    budgetMs === undefined
      ? '    # budget: 10s  # your promise for a whole run: nothing is checked until you set it'
      : `    budget: ${exact(budgetMs)}  # your promise for a whole run`,
    `    percentile: ${percentile}${percentile === DEFAULT_PERCENTILE ? '  # 19 runs in 20 must keep it' : ''}`,
    ttftMs === undefined ? '    # ttft: 2s  # a promise for the first token' : `    ttft: ${exact(ttftMs)}`,
    '    # cost: 0.02  # a promise for the mean cost of a run, in US dollars',
    ...(overheadMs === undefined
      ? []
      : [`    overhead: ${measured(overheadMs)}  # the mean time of a run between its calls`]),
    ...(hasExamples ? EXAMPLE_STEPS : stepLines),
  ];
}

function nodeLines(nodes: readonly DesignNode[], indent: number, ladderNames: Map<Ladder, string>): string[] {
  const dash = `${' '.repeat(indent)}- `;
  return nodes.flatMap((node) => {
    const note = 'isEither' in node ? '  # alternatives: a run takes one of these, so the longest counts' : '';
    if (node.type !== 'step')
      return [`${dash}${node.type}:${note}`, ...nodeLines(node.children, indent + 4, ladderNames)];
    const ladder = node.ladder && ladderNames.get(node.ladder);
    const figures = ladder ? { ladder: scalar(ladder) } : figuresOf(node);
    return [
      dash +
        mapping({
          [node.kind]: scalar(node.name),
          times: timesOf(node.times),
          ...figures,
          ttft: measured(node.ttftMs?.p95),
        }),
    ];
  });
}

function timesOf({ p50, p95 }: Times): string | number | undefined {
  if (p50 !== p95) return mapping({ p50, p95 });
  return p50 === 1 ? undefined : p50;
}

function figuresOf({ p50Ms, p95Ms, costUsd }: Attempts): Record<string, string | number | undefined> {
  return { p50: measured(p50Ms), p95: measured(p95Ms), cost: short(costUsd) };
}

/** A ladder is named after its step, and numbered where two flows have that step. */
function nameLadders(flows: readonly Flow[]): Map<Ladder, string> {
  const names = new Map<Ladder, string>();
  for (const { ladder } of stepsOf(flows.flatMap(({ steps }) => steps))) {
    if (!ladder || names.has(ladder)) continue;
    let { name } = ladder;
    for (let number = 2; [...names.values()].includes(name); number++) name = `${ladder.name}-${number}`;
    names.set(ladder, name);
  }
  return names;
}

function ladderLines({ rungs }: Ladder, name: string): string[] {
  const lines = rungs.map((rung) =>
    mapping({
      provider: scalar(rung.provider),
      timeout: exact(rung.timeoutMs),
      hitRate: short(rung.hitRate),
      ...figuresOf(rung),
    }),
  );
  return [`  ${scalar(name)}:`, '    rungs:', ...lines.map((line) => `      - ${line}`)];
}

function readingLines({ fields, status, stepColumns, runGapMs, ...plain }: ReadingOptions): string[] {
  const pairs = (record: Record<string, string> = {}): string | undefined => {
    const entries = Object.entries(record).map(([key, value]) => [scalar(key), scalar(value)]);
    return entries.length > 0 ? mapping(Object.fromEntries(entries)) : undefined;
  };
  const lines = Object.entries({
    fields: pairs(fields),
    status: pairs(status),
    stepColumns: stepColumns && `[${stepColumns.map(scalar).join(', ')}]`,
    runGap: exact(runGapMs),
    ...plain,
  }).flatMap(([key, value]) => (value === undefined ? [] : [`  ${key}: ${value}`]));
  return lines.length > 0 ? ['ledger:  # how to read it', ...lines] : [];
}
