import type { Finding } from '../core/finding.js';
import { UNKNOWN } from '../core/format.js';
import type { HistogramBin } from '../core/reports/common.js';

export type Tone = 'good' | 'warn' | 'bad' | 'muted';

export type Cell = string | { text: string; tone: Tone };

interface Fact {
  label: string;
  text: string;
}

/** A table's column of bars drawn in characters, and the key to them. Only a terminal lines them up. */
interface Drawing {
  column: number;
  key: string;
}

/** A piece of a report in words. All its text is plain: each format escapes it in its own way. */
export type Block =
  /** `lead` is the rest of the first screen: why the promise is missed, and what to change. */
  | { type: 'verdict'; tone: Tone; label: string; text: string; lead?: Block[] }
  | { type: 'heading'; text: string }
  | { type: 'text'; text: string; tone?: Tone }
  | { type: 'facts'; facts: Fact[] }
  /** The first `textColumns` columns (one, unless said) hold names; the others hold figures. */
  | { type: 'table'; head: string[]; rows: Cell[][]; textColumns?: number; drawing?: Drawing }
  | { type: 'histogram'; bins: HistogramBin[]; budgetMs: number | null }
  | { type: 'code'; language: string; lines: string[] }
  | { type: 'findings'; findings: Finding[] };

export type VerdictBlock = Extract<Block, { type: 'verdict' }>;
export type TableBlock = Extract<Block, { type: 'table' }>;

/** What a report says and in what order, worded once for the terminal, Markdown and HTML. */
export type Page = Block[];

export function cellText(cell: Cell): string {
  return typeof cell === 'string' ? cell : cell.text;
}

/** The verdicts and the findings, which answer the reader's questions, and then the detail. */
export function answersFirst(page: Page): { answers: Page; details: Page } {
  const verdicts = page.filter((block) => block.type === 'verdict');
  const details = page.flatMap((block): Block[] => {
    if (block.type !== 'verdict') return block.type === 'findings' ? [] : [block];
    // With several flows, the verdict heads each flow's detail too.
    return verdicts.length > 1 ? [{ ...block, lead: [] }] : [];
  });
  const led = new Set(
    verdicts.flatMap(({ lead = [] }) =>
      lead.flatMap((block) => (block.type === 'facts' ? block.facts.map(({ text }) => text) : [])),
    ),
  );
  // A lone verdict stands just above its findings, so a fix that it gives is not said twice.
  const once = (finding: Finding): Finding =>
    verdicts.length === 1 && led.has(finding.fix) ? { ...finding, fix: 'As above.' } : finding;
  const findings = page.flatMap((block): Block[] =>
    block.type === 'findings' ? [{ ...block, findings: block.findings.map(once) }] : [],
  );
  return { answers: [...verdicts, ...findings], details };
}

/** A table without the columns in which no row has anything to say. */
export function table(head: string[], rows: Cell[][], textColumns = 1): TableBlock {
  const isUsed = head.map((_, i) => i < textColumns || rows.some((row) => !['', UNKNOWN].includes(cellText(row[i]))));
  const keep = <Item>(row: Item[]): Item[] => row.filter((_, i) => isUsed[i]);
  return { type: 'table', head: keep(head), rows: rows.map(keep), textColumns };
}

export function withoutDrawing({
  head,
  rows,
  textColumns = 1,
  drawing,
}: TableBlock): Required<Pick<TableBlock, 'head' | 'rows' | 'textColumns'>> {
  const keep = <Item>(row: Item[]): Item[] => row.filter((_, i) => i !== drawing?.column);
  return { head: keep(head), rows: rows.map(keep), textColumns: textColumns - (drawing ? 1 : 0) };
}

/** A block of the facts that have a text. */
export function facts(entries: [label: string, text: string | null][]): Block {
  return { type: 'facts', facts: entries.flatMap(([label, text]) => (text ? [{ label, text }] : [])) };
}

export const muted = (text: string): Block => ({ type: 'text', tone: 'muted', text });
