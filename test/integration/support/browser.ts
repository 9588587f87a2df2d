import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { budgetJson } from '../../support/cli.js';

let browser: Browser;
beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({
    executablePath,
    args: ['--disable-background-networking', '--disable-component-update'],
  });
});
afterAll(() => browser?.close());

/** Opens a command's report on a phone, and notes all that the page does beyond showing itself. */
export async function open(args, files, colorScheme = 'light') {
  const { cwd, report } = budgetJson([...args, '--out', 'report.html'], { files });
  const url = pathToFileURL(join(cwd, 'report.html')).href;
  const page = await browser.newPage({ viewport: { width: 390, height: 700 }, colorScheme });
  onTestFinished(() => page.close());
  const events = [];
  page.on('request', (request) => request.url() !== url && events.push(request.url()));
  for (const name of ['console', 'pageerror', 'dialog'])
    page.on(name, (event) => events.push(`${name}: ${event.text?.() ?? event}`));
  await page.goto(url);
  return { page, events, report };
}

/** Runs in the page. It lists each text that lies over another, or outside its card. */
export function layoutFaults() {
  const faults = [];
  if (document.documentElement.scrollWidth > window.innerWidth) faults.push('the page scrolls sideways');
  for (const card of document.querySelectorAll('figure, .verdict, .finding, .table, dl, pre')) {
    const edge = card.getBoundingClientRect();
    const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
    const boxes = [];
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (!node.data.trim()) continue;
      const range = document.createRange();
      range.selectNodeContents(node);
      for (const box of range.getClientRects()) if (box.width > 0) boxes.push({ node, box });
    }
    for (const [i, { node, box }] of boxes.entries()) {
      if (box.left < edge.left || box.right > edge.right || box.top < edge.top || box.bottom > edge.bottom)
        faults.push(`"${node.data}" leaves its card`);
      for (const other of boxes.slice(0, i)) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        // The box of a line is a little taller than its letters.
        if (other.node !== node && across > 1 && down > 4) faults.push(`"${node.data}" lies over "${other.node.data}"`);
      }
    }
  }
  return faults;
}
