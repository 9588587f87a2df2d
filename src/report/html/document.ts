import { ALL_RUNS } from '../../core/design.js';
import { inertLog } from '../../core/format.js';
import type { Report } from '../../core/reports/report.js';
import { answersFirst, type Block, type Page } from '../page.js';
import { withTerms } from '../terms.js';
import { figureHtml, htmlOf } from './blocks.js';
import { escaped } from './escaped.js';
import { galleriesOf } from './figures-of.js';
import { STYLE } from './style.js';

/** The most bytes for each part, which keeps the file under 1 MB however many flows and findings there are. */
const MOST_BYTES = { answers: 230_000, figures: 500_000, details: 200_000 };

const DETAIL = { type: 'heading', text: 'In figures' } satisfies Block;

/** One page with no script, and a policy that lets it load nothing. */
export function renderHtml(report: Report, page: Page): string {
  const verdicts = page.filter((block) => block.type === 'verdict');
  const { answers, details } = answersFirst(page);
  const explained = withTerms([...answers, DETAIL, ...details]);
  const [above, below] = [
    explained.slice(0, explained.indexOf(DETAIL)),
    explained.slice(explained.indexOf(DETAIL) + 1),
  ];
  return inertLog(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>budget ${report.command}${verdicts.length === 1 ? `: ${escaped(verdicts[0].label)}` : ''}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<h1>budget ${report.command}</h1>
${upTo(MOST_BYTES.answers, above.flatMap(htmlOf))}
${upTo(MOST_BYTES.figures, galleries(report))}
<h2>${DETAIL.text}</h2>
${upTo(MOST_BYTES.details, below.flatMap(htmlOf))}
</main>
</body>
</html>
`);
}

function* galleries(report: Report): Iterable<string> {
  for (const { name, draw } of galleriesOf(report)) {
    const figures = draw().map(figureHtml);
    if (figures.length > 0)
      yield `<h2>${name === ALL_RUNS ? 'In pictures' : escaped(name)}</h2>\n<div class="figures">${figures.join('\n')}</div>`;
  }
}

function upTo(mostBytes: number, parts: Iterable<string>): string {
  const kept: string[] = [];
  let bytes = 0;
  for (const part of parts) {
    bytes += Buffer.byteLength(part) + 1;
    if (bytes > mostBytes)
      return [...kept, '<p class="muted">The rest is left out for size. The JSON report has it all.</p>'].join('\n');
    kept.push(part);
  }
  return kept.join('\n');
}
