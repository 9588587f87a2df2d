import { ALL_RUNS, type Times } from '../core/design.js';
import type { Finding } from '../core/finding.js';
import { counted, formatCount, formatMs, listed, timeAndLimit } from '../core/format.js';
import { formatLocation } from '../core/input-error.js';
import { groupBy } from '../core/lists.js';
import type { FlowAnalysis, StepFigures } from '../core/reports/analyze.js';
import type { InputSummary, Interval, Percentiles, Verdict } from '../core/reports/common.js';
import { type Block, type Cell, muted, type Tone } from './page.js';

const MOST_OF_A_KIND = 2;

export const VERDICT_LABELS: Record<Verdict, { label: string; tone: Tone }> = {
  within: { label: 'WITHIN BUDGET', tone: 'good' },
  unproven: { label: 'UNPROVEN', tone: 'warn' },
  over: { label: 'OVER BUDGET', tone: 'bad' },
};

/** A cell in the colour of its verdict, if it has one. */
export function verdictCell(text: string, verdict: Verdict | null): Cell {
  return verdict ? { text, tone: VERDICT_LABELS[verdict].tone } : text;
}

/** A time, marked if it is over its limit. */
export function markedOver(ms: number | null, limitMs: number | null): Cell {
  return ms !== null && ms > (limitMs ?? ms) ? { text: `▲ ${formatMs(ms)}`, tone: 'bad' } : formatMs(ms);
}

export function isOverLineItem({ latencyMs, lineItemMs }: Pick<StepFigures, 'latencyMs' | 'lineItemMs'>): boolean {
  return (latencyMs?.p95 ?? 0) > (lineItemMs ?? Infinity);
}

/** Fewer runs than this have no slow ones to speak of. */
const MANY_RUNS = 10;

export const hasManyRuns = ({ runs }: FlowAnalysis): boolean => (runs?.count ?? 0) >= MANY_RUNS;

export function errorsByFlow(findings: readonly Finding[]): Map<Finding['flow'], Finding[]> {
  const errors = findings.filter(({ severity }) => severity === 'error');
  return groupBy(errors, ({ flow }) => flow);
}

/** One or two files by name, and more by their number. */
export const filesText = (files: readonly string[]): string =>
  files.length > 2 ? counted(files.length, 'file') : listed(files);

export function percentilesText({ p50, p95, p99 }: Percentiles): string {
  return `p50 ${formatMs(p50)}, p95 ${formatMs(p95)}, p99 ${formatMs(p99)}`;
}

/** The flow, step, rung and line that a finding is about. */
export function placeOf({ flow, step, rung, file, line }: Finding): string {
  const subject = [...new Set([flow === ALL_RUNS ? null : flow, step, rung])].filter(Boolean).join(' › ');
  return [subject, file && formatLocation({ file, line })].filter(Boolean).join('  ');
}

/** Findings for people: after the first few warnings of one kind, a sentence names the rest. */
export function foldFindings(findings: readonly Finding[]): (Finding | string)[] {
  const kindOf = ({ id, severity, flow }: Finding): string => `${id} ${severity} ${flow}`;
  return [...groupBy(findings, kindOf).values()].flatMap((alike) => {
    const rest = alike.slice(MOST_OF_A_KIND);
    if (rest.length < 2 || alike[0].severity === 'error') return alike;
    const places = listed(rest.map((finding) => placeOf({ ...finding, flow: null, file: undefined })));
    return [...alike.slice(0, MOST_OF_A_KIND), `Also ${alike[0].id}: ${places}. The JSON report has each.`];
  });
}

/** The closing lines of a report: which files were read, and how. */
export function sourcesBlock(design: string | null, input?: InputSummary): Block {
  const sentences = [...(input ? inputSentences(input) : []), ...(design ? [`Design: ${design}.`] : [])];
  return muted(sentences.join(' '));
}

function inputSentences({ files, rows, used, skipped, formats, fields, notes }: InputSummary): string[] {
  const reasons = Object.entries(skipped).map(([reason, count]) => `${formatCount(count)} ${reason}`);
  const share = used === rows ? counted(rows, 'row') : `${formatCount(used)} of ${counted(rows, 'row')}`;
  const columns = fields
    .filter(({ field, column }) => field === 'latency' || field === 'run' || !column.toLowerCase().startsWith(field))
    .map(({ field, column, unit }) => `${field} = ${column}${unit ? ` (${unit})` : ''}`);
  const detail = columns.length > 0 ? `: ${columns.join(', ')}` : '';
  return [
    `Read ${share} of ${filesText(files)} as ${listed(formats)}${detail}.`,
    ...(reasons.length > 0 ? [`Skipped ${listed(reasons)}.`] : []),
    ...notes,
  ];
}

/** ` (1.2s–1.9s)`, to follow a figure. An end that the sample cannot give is a question mark. */
export function intervalText([low, high]: Interval, format: (value: number) => string, between = '–'): string {
  if (low === high) return '';
  return ` (${[low, high].map((end) => (end === null ? '?' : format(end))).join(between)})`;
}

/** `7.2s against 6s`. */
export const againstText = (ms: number, limitMs: number): string => timeAndLimit(ms, limitMs).join(' against ');

/** `3`, or `3–8` where a count varies. */
export function countRangeText({ p50, p95 }: Times): string {
  return p50 === p95 ? formatCount(p50) : `${formatCount(p50)}–${formatCount(p95)}`;
}

/** Starts a line with its flow's name, unless the runs are not split by flow. */
export const flowPrefix = (flow: string): string => (flow === ALL_RUNS ? '' : `${flow}: `);
