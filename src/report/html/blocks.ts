import type { Finding } from '../../core/finding.js';
import { type Block, type Cell, cellText, type TableBlock, withoutDrawing } from '../page.js';
import { foldFindings, placeOf } from '../wording.js';
import { escaped, prose } from './escaped.js';
import { type Figure, paint } from './figure.js';

/** A block as one or more elements. Figures take the place of the terminal's histogram. */
export function htmlOf(block: Block): string[] {
  switch (block.type) {
    case 'verdict':
      return [
        `<section class="verdict ${block.tone}"><strong>${escaped(block.label)}</strong><p>${prose(block.text)}</p>${(block.lead ?? []).flatMap(htmlOf).join('')}</section>`,
      ];
    case 'heading':
      return [`<h3>${escaped(block.text)}</h3>`];
    case 'text':
      return [`<p class="${block.tone ?? ''}">${prose(block.text)}</p>`];
    case 'facts':
      return block.facts.length === 0
        ? []
        : [
            `<dl>${block.facts.map(({ label, text }) => `<dt>${escaped(label)}</dt><dd>${prose(text)}</dd>`).join('')}</dl>`,
          ];
    case 'table':
      return block.rows.length === 0 ? [] : [tableOf(block)];
    case 'histogram':
      return [];
    case 'code':
      return [`<pre>${block.lines.map(escaped).join('\n')}</pre>`];
    case 'findings':
      return foldFindings(block.findings).map((item) =>
        typeof item === 'string' ? `<p class="muted">${escaped(item)}</p>` : findingOf(item),
      );
  }
}

function tableOf(block: TableBlock): string {
  const { head, rows, textColumns } = withoutDrawing(block);
  const rowOf = (cells: Cell[], tag: string): string => {
    const html = cells.map((cell, i) => {
      const classes = [i < textColumns ? 'name' : '', typeof cell === 'string' ? '' : cell.tone].join(' ').trim();
      const text = cellText(cell);
      // On a phone each figure is shown under its column's title.
      const title = tag === 'td' && i > 0 && text ? ` data-title="${escaped(head[i])}"` : '';
      return `<${tag}${classes && ` class="${classes}"`}${title}>${escaped(text)}</${tag}>`;
    });
    return `<tr>${html.join('')}</tr>`;
  };
  return `<div class="table"><table><thead>${rowOf(head, 'th')}</thead><tbody>${rows.map((row) => rowOf(row, 'td')).join('')}</tbody></table></div>`;
}

function findingOf(finding: Finding): string {
  const { severity, id, message, fix } = finding;
  const title = `<b>${severity}</b> <code>${id}</code> <span class="muted">${escaped(placeOf(finding))}</span>`;
  return `<section class="finding ${severity}">${title}<p>${prose(message)}</p><p><b>Fix:</b> ${prose(fix)}</p></section>`;
}

export function figureHtml({ title, html, legend = [], note }: Figure): string {
  const keys = legend.map(
    ([label, color]) => `<span class="key"><i style="background:${paint(color)}"></i>${escaped(label)}</span>`,
  );
  return `<figure><figcaption>${escaped(title)}</figcaption>${html}${keys.length > 0 ? `<p>${keys.join('')}</p>` : ''}${note ? `<p>${escaped(note)}</p>` : ''}</figure>`;
}
