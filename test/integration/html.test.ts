import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { budget, fixture } from '../support/cli.js';
import { jsonl, span, times } from '../support/ledgers.js';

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
async function open(args, files, colorScheme = 'light') {
  const url = pathToFileURL(join(budget([...args, '--out', 'report.html'], { files }).cwd, 'report.html')).href;
  const page = await browser.newPage({ viewport: { width: 375, height: 700 }, colorScheme });
  const events = [];
  page.on('request', (request) => request.url() !== url && events.push(request.url()));
  for (const name of ['console', 'pageerror', 'dialog'])
    page.on(name, (event) => events.push(`${name}: ${event.text?.() ?? event}`));
  await page.goto(url);
  return { page, events };
}

test.each([
  [
    ['analyze', fixture('sick.jsonl'), '--budget', '10s', '--baseline', fixture('healthy.jsonl')],
    'OVER BUDGET',
    'The slowest run',
  ],
  [['plan', fixture('infeasible.yaml')], 'INFEASIBLE', 'The design against its budget'],
  [['tune', fixture('sick.jsonl'), '--budget', '10s'], 'OVER BUDGET', 'Before and after'],
  [['fleet', fixture('fleet'), '--budget', '12.8s'], 'WITHIN BUDGET', 'gen_ai_invoke_agent_duration_seconds'],
])('report %# shows its verdict and charts, fits a phone, and loads nothing', async (args, verdict, caption) => {
  const { page, events } = await open(args);
  expect(await page.locator('.verdict strong').first().innerText()).toBe(verdict);
  expect(await page.locator('figure', { hasText: caption }).locator('svg rect').count()).toBeGreaterThan(2);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(events).toEqual([]);
});

test('it is dark on a dark screen, and light again in print', async () => {
  const { page } = await open(['plan', fixture('fits.yaml')], {}, 'dark');
  const inkRed = () => page.evaluate(() => Number(getComputedStyle(document.body).color.match(/\d+/)[0]));
  expect(await inkRed()).toBeGreaterThan(200);
  await page.emulateMedia({ media: 'print' });
  expect(await inkRed()).toBeLessThan(50);
});

test.each(['analyze', 'tune'])('%s shows hostile names as text', async (command) => {
  const [step, other] = ['</svg><img src=x>', '"><script>alert(1)</script>'];
  const rows = times(30, (i) => [
    span(`r${i}`, step, 0, 100 + i, { provider: other, status: 'miss', flow: other }),
    span(`r${i}`, step, 100 + i, 900 + i, { provider: 'b' }),
  ]);
  const { page, events } = await open([command, 'l.jsonl', '--budget', '500ms'], { 'l.jsonl': jsonl(rows) });
  expect(await page.locator('img, script').count()).toBe(0);
  expect(await page.locator('svg text', { hasText: step }).count()).toBeGreaterThan(0);
  expect(await page.locator('main').innerText()).toContain(other);
  expect(events).toEqual([]);
});
