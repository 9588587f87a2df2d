import type { Finding } from '../core/finding.js';
import { inertLog, printable } from '../core/format.js';
import { barRows } from './bars.js';
import { answersFirst, type Block, type Cell, cellText, type Page, type TableBlock, withoutDrawing } from './page.js';
import { withTerms } from './terms.js';
import { foldFindings, placeOf } from './wording.js';

/** A job summary takes 1 MiB and a pull request comment 65,536 characters. */
const MOST_CHARACTERS = 60_000;

/** GitHub-flavoured Markdown for a pull request or a job summary. */
export function renderMarkdown(page: Page): string {
  // Whoever reads a pull request wants the verdicts and what to do; the figures follow.
  const { answers, details } = answersFirst(page);
  const whole = withTerms([...answers, ...details])
    .map(markdownOf)
    .filter(Boolean)
    .join('\n\n');
  if (whole.length <= MOST_CHARACTERS) return inertLog(`${whole}\n`);
  const kept = whole.slice(0, whole.lastIndexOf('\n', MOST_CHARACTERS));
  const fence = kept.split('\n~~~').length % 2 === 0 ? '\n~~~' : '';
  return inertLog(`${kept}${fence}\n\nThe rest is cut for length. The JSON report has it all.\n`);
}

/** Text that no renderer takes for markup, a link, a mention, an emoji or mathematics. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]|~#!$]/g, '\\$&')
    .replace(/&/g, '&amp;')
    .replace(/</g, '&lt;')
    .replace(/>/g, '&gt;')
    .replace(/(@|www(?=\.)|:(?=\/\/|[a-z\\_]+:))/gi, '$1&#8203;')
    .replace(/^(\s*\d*)([-+.)=])(?=\s|$)/, '$1\\$2');
}

/** A fenced block that none of its lines can close. */
function fenced(language: string, lines: string[]): string {
  const safe = lines.map((line) => printable(line).replace(/^(\s*)~~~/, '$1\u200b~~~'));
  return lines.length === 0 ? '' : [`~~~${language}`, ...safe, '~~~'].join('\n');
}

function markdownOf(block: Block): string {
  switch (block.type) {
    case 'verdict':
      return [`### ${escaped(block.label)}`, escaped(block.text), ...(block.lead ?? []).map(markdownOf)]
        .filter(Boolean)
        .join('\n\n');
    case 'heading':
      return `#### ${escaped(block.text)}`;
    case 'text':
      return block.tone === 'muted' && block.text ? `<sub>${escaped(block.text)}</sub>` : escaped(block.text);
    case 'facts':
      return block.facts
        .map(({ label, text }) => (label ? `- **${escaped(label)}:** ${escaped(text)}` : `  <br>${escaped(text)}`))
        .join('\n');
    case 'table':
      return tableOf(block);
    case 'histogram':
      return fenced(
        'text',
        barRows(block.bins, block.budgetMs).map(({ text }) => text),
      );
    case 'code':
      return fenced(block.language, block.lines);
    case 'findings':
      return foldFindings(block.findings)
        .map((item) => `- ${typeof item === 'string' ? escaped(item) : findingOf(item)}`)
        .join('\n');
  }
}

function tableOf(block: TableBlock): string {
  const { head, rows, textColumns } = withoutDrawing(block);
  if (rows.length === 0) return '';
  const shown = (cell: Cell): string =>
    typeof cell !== 'string' && cell.tone === 'bad' ? `**${escaped(cell.text)}**` : escaped(cellText(cell));
  const rule = head.map((_, i) => (i < textColumns ? ':--' : '--:'));
  return [head.map(shown), rule, ...rows.map((row) => row.map(shown))]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

function findingOf(finding: Finding): string {
  const title = `**${finding.severity}** \`${finding.id}\` ${escaped(placeOf(finding))}`.trimEnd();
  return `${title}<br>${escaped(finding.message)}<br>**Fix:** ${escaped(finding.fix)}`;
}
