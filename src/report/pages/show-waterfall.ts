import { formatCount, formatMs } from '../../core/format.js';
import type { RunExample, RunLine } from '../../core/reports/run-example.js';
import { type Block, type Cell, table } from '../page.js';

const BAR_COLUMNS = 20;

/** What each character of a bar stands for. */
const GLYPHS = {
  '█': 'the run waited for it (the critical path)',
  '░': 'ran beside another call',
  '▒': 'ordinary calls, folded',
  '━': 'a sub-agent or graph node',
  '╌': 'no call running',
};

/** The words for one line of a run, the same in the terminal and in a chart. */
export function lineLabel({ type, name, calls, status }: RunLine): string {
  const ending = status === null || status === 'ok' ? '' : `: ${status}`;
  return {
    call: name + ending,
    attempt: (name || 'attempt') + ending,
    wait: 'wait',
    gap: name ? `${name}: no call` : 'no call',
    scope: name,
    pause: `${name}: a person, not counted`,
    fold: calls > 0 ? `${formatCount(calls)} calls: ${name}` : name,
  }[type];
}

/** A run as a table with a bar on each line, and a key to the bars. */
export function waterfallTable({ lines, latencyMs, isTimed }: RunExample): Block {
  const spanMs = lines.reduce((latest, { endMs }) => Math.max(latest, endMs), latencyMs);
  const count = (tokens: number | null): string => (tokens === null ? '' : formatCount(tokens));
  const rows = lines.map((line): Cell[] => [
    '· '.repeat(line.depth) + lineLabel(line),
    { text: barOf(line, spanMs), tone: toneOf(line) },
    line.isLong ? { text: `▲ ${formatMs(line.latencyMs)}`, tone: 'bad' } : formatMs(line.latencyMs),
    line.usualMs === null ? '' : formatMs(line.usualMs),
    count(line.inputTokens),
    count(line.outputTokens),
  ]);
  const used = new Set<string>(lines.map(glyphOf));
  const key = Object.entries(GLYPHS).flatMap(([glyph, meaning]) => (used.has(glyph) ? `${glyph} ${meaning}` : []));
  const axis = `0${formatMs(spanMs).padStart(BAR_COLUMNS - 1)}`;
  const note = isTimed ? '' : ' The calls have no exact times, so they are drawn back to back.';
  const drawing = { column: 1, key: `${key.join('; ')}.${note}` };
  return { ...table(['call', axis, 'took', 'usual', 'tokens in', 'out'], rows, 2), drawing };
}

function glyphOf({ type, onCriticalPath }: RunLine): keyof typeof GLYPHS {
  if (type === 'call' || type === 'attempt') return onCriticalPath ? '█' : '░';
  return ({ fold: '▒', scope: '━', wait: '╌', gap: '╌', pause: '╌' } as const)[type];
}

function toneOf({ isLong, status }: RunLine): 'bad' | 'warn' | 'muted' {
  if (status === 'error' || status === 'timeout') return 'bad';
  return isLong ? 'warn' : 'muted';
}

/** Even the shortest line gets one character. */
function barOf(line: RunLine, spanMs: number): string {
  const columnOf = (ms: number): number => Math.round((BAR_COLUMNS * Math.max(0, ms)) / (spanMs || 1));
  const from = Math.min(BAR_COLUMNS - 1, columnOf(line.startMs));
  const bar = glyphOf(line).repeat(Math.max(1, columnOf(line.endMs) - from));
  return (' '.repeat(from) + bar).padEnd(BAR_COLUMNS);
}
