import { Chalk, type ChalkInstance } from 'chalk';
import Table from 'cli-table3';
import type { Finding } from '../core/finding.js';
import { clip, inertLog, printable } from '../core/format.js';
import { barRows } from './bars.js';
import { type Block, type Cell, cellText, type Page, type TableBlock, type Tone } from './page.js';
import { withTerms } from './terms.js';
import { foldFindings, placeOf } from './wording.js';

interface TerminalStyle {
  color: boolean;
  columns: number;
}

interface Terminal {
  chalk: ChalkInstance;
  columns: number;
}

const COLORS = { good: 'green', warn: 'yellow', bad: 'red', muted: 'dim' } as const;
const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const NO_BORDERS = { ...Object.fromEntries(BORDERS.split(' ').map((name) => [name, ''])), middle: '  ' };
const NARROWEST_NAME = 16;
/** Only a name that no one would read is cut. */
const LONGEST_NAME = 400;

export function renderText(page: Page, { color, columns }: TerminalStyle): string {
  const terminal = { chalk: new Chalk({ level: color ? 1 : 0 }), columns };
  const blocks = withTerms(page)
    .flatMap((block) => (block.type === 'verdict' ? [block, ...(block.lead ?? [])] : [block]))
    .map((block) => ({ block, lines: linesOf(block, terminal) }))
    .filter(({ lines }) => lines.length);
  const text = blocks.map(({ block, lines }) => lines.join('\n') + (block.type === 'heading' ? '\n' : '\n\n')).join('');
  return inertLog(`${text.trimEnd()}\n`);
}

function linesOf(block: Block, terminal: Terminal): string[] {
  const { chalk, columns } = terminal;
  switch (block.type) {
    case 'verdict':
      return hang(block.label, block.text, columns, chalk.bold[COLORS[block.tone]]);
    case 'heading':
      return wrap(block.text, columns).map((line) => chalk.bold(line));
    case 'text':
      return wrap(block.text, columns).map((line) => paint(line, block.tone, chalk));
    case 'facts': {
      const width = Math.max(...block.facts.map(({ label }) => label.length));
      return block.facts.flatMap(({ label, text }) => hang(label.padEnd(width), text, columns, chalk.dim));
    }
    case 'table':
      return [
        ...tableLines(block, terminal),
        ...wrap(block.drawing?.key ?? '', columns).map((line) => chalk.dim(line)),
      ];
    case 'histogram':
      return barRows(block.bins, block.budgetMs).map(({ text, tone }) => paint(text, tone, chalk));
    case 'code':
      return block.lines.map((line) => `  ${printable(line)}`);
    case 'findings':
      return foldFindings(block.findings).flatMap((item) =>
        typeof item === 'string' ? wrap(item, columns).map((line) => chalk.dim(line)) : findingLines(item, terminal),
      );
  }
}

function paint(text: string, tone: Tone | undefined, chalk: ChalkInstance): string {
  return tone ? chalk[COLORS[tone]](text) : text;
}

/** Breaks at spaces only, so that a path or a flag can be copied whole. */
function wrap(text: string, columns: number): string[] {
  return printable(text).match(new RegExp(`\\S(?:.{0,${Math.max(20, columns) - 1}}(?= |$)|[^ ]*)`, 'gu')) ?? [];
}

/** A label, and beside it text whose lines all start under each other. */
function hang(label: string, text: string, columns: number, style: (label: string) => string): string[] {
  const indent = ' '.repeat(label.length + 2);
  return wrap(text, columns - indent.length).map((line, i) => (i ? indent : `${style(printable(label))}  `) + line);
}

function tableLines({ head, rows, textColumns = 1, drawing }: TableBlock, { chalk, columns }: Terminal): string[] {
  if (rows.length === 0) return [];
  const widths = head.map((title, i) => Math.max(title.length, ...rows.map((row) => cellText(row[i]).length)));
  // Where the table is too wide, its longest names take a line of their own, above their figures.
  const widest = widths.indexOf(Math.max(...widths.slice(0, drawing?.column ?? textColumns)));
  const excess = widths.reduce((total, width) => total + width + 2, -2) - columns;
  widths[widest] = Math.max(NARROWEST_NAME, widths[widest] - Math.max(0, excess));
  const isLong = (cell: Cell): boolean => cellText(cell).length > widths[widest];
  const shown = (cell: Cell): string =>
    paint(clip(printable(cellText(cell)), LONGEST_NAME), typeof cell === 'string' ? undefined : cell.tone, chalk);
  const table = new Table({
    head: head.map((text) => shown({ text, tone: 'muted' })),
    chars: NO_BORDERS,
    colAligns: head.map((_, i) => (i < textColumns ? 'left' : 'right')),
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  table.push(...rows.map((row) => row.map((cell, i) => (i === widest && isLong(cell) ? '' : shown(cell)))));
  return table
    .toString()
    .split('\n')
    .flatMap((line, i) => (i > 0 && isLong(rows[i - 1][widest]) ? [shown(rows[i - 1][widest]), line] : [line]))
    .map((line) => line.trimEnd());
}

function findingLines(finding: Finding, { chalk, columns }: Terminal): string[] {
  const severity = paint(finding.severity, finding.severity === 'error' ? 'bad' : 'warn', chalk);
  return [
    `${chalk.bold(severity)} ${chalk.bold(finding.id)}  ${chalk.dim(printable(placeOf(finding)))}`.trimEnd(),
    ...wrap(finding.message, columns - 2).map((line) => `  ${line}`),
    ...wrap(finding.fix, columns - 7).map((line, i) => `  ${i ? '    ' : chalk.cyan('Fix:')} ${line}`),
  ];
}
