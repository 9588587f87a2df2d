import { expect, test } from 'vitest';
import { scrape } from '../fleet/support.js';
import { fixture } from '../support/cli.js';
import { call, jsonl, span, times } from '../support/ledgers.js';
import { layoutFaults, open } from './support/browser.js';

const figure = (page, caption) => page.locator('figure', { has: page.locator('figcaption', { hasText: caption }) });
const rowsOf = (chart) =>
  chart
    .locator('.row')
    .evaluateAll((rows) => rows.map((row) => [...row.querySelectorAll('span')].map((span) => span.textContent)));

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
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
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
  expect(await page.locator('figure', { hasText: step }).count()).toBeGreaterThan(0);
  expect(await page.locator('main').innerText()).toContain(other);
  expect(events).toEqual([]);
});

const LONG_NAMES = [
  'SUMMARISE_WHOLE_WORKSPACE_WITH_MANY_WORDS_AND_THEN_SOME_MORE_A',
  'SUMMARISE_WHOLE_WORKSPACE_WITH_MANY_WORDS_AND_THEN_SOME_MORE_B',
  '社内文書の検索と日本語での要約ステップ・バージョンツー',
];
const longNames = jsonl(
  times(80, (i) =>
    LONG_NAMES.map((step, k) =>
      call(`r${i}`, step, 300 + 7 * i * (k + 1), {
        model: `${step}-model`,
        output_tokens: 10 + i * (k + 1),
        input_tokens: 900,
        cost_usd: 0.01,
      }),
    ),
  ),
);
/** One run of 130 calls of a second each, but for the 123rd, which takes 90 s. */
const longRun = jsonl(
  times(130, (k) => call('r', k === 122 ? 'run_tests' : `think${k % 3}`, k === 122 ? 90_000 : 1000)),
);
const manySteps = JSON.stringify({
  flows: {
    answer: {
      budget: '5s',
      steps: times(28, (i) => ({ tool: `step${i}`, p50: '50ms', p95: i === 27 ? '9s' : '80ms' })),
    },
  },
});
const files = {
  'names.jsonl': longNames,
  'run.jsonl': longRun,
  'many.yaml': manySteps,
  'a.prom': scrape({ 2: 70, 20: 30 }, { bounds: [1, 5, 10] }),
};

test.each([
  `analyze ${fixture('sick.jsonl')} --budget 10s --baseline ${fixture('healthy.jsonl')} --by provider`,
  `analyze ${fixture('healthy.jsonl')} --budget 6250ms --percentile 90`,
  'analyze names.jsonl --budget 2s --by step',
  'analyze run.jsonl --budget 1h',
  `tune ${fixture('sick.jsonl')} --budget 6s`,
  'tune names.jsonl --budget 2s',
  `plan ${fixture('fits.yaml')}`,
  'plan many.yaml',
  `fleet ${fixture('fleet')} --budget 8s`,
  'fleet a.prom --budget 15s',
])('no text overlaps or leaves its card, on a phone, a desk or paper: report %#', async (args) => {
  const { page } = await open(args.split(' '), files);
  for (const [width, media] of [
    [390, 'screen'],
    [1280, 'screen'],
    [718, 'print'],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ media });
    expect(await page.evaluate(layoutFaults), `${media} at ${width} px`).toEqual([]);
  }
  expect(await page.locator('main').innerText()).not.toMatch(/[`▁-█…]/);
});

test('the check of the layout notices text that overlaps or spills', async () => {
  const { page } = await open(['plan', fixture('fits.yaml')]);
  await page.addStyleTag({
    content: '.row .label { position: relative; left: -40px } .row .figure { position: absolute; left: 0 }',
  });
  expect((await page.evaluate(layoutFaults)).join()).toMatch(/leaves its card.*lies over/);
});

test('a waterfall names its longest call with its duration, however late it comes', async () => {
  const { page } = await open(['analyze', 'run.jsonl'], files);
  expect(await rowsOf(figure(page, 'The run'))).toContainEqual([
    expect.stringContaining('run_tests'),
    expect.stringMatching(/^90s/),
  ]);
});

test('the slowest run is the slowest, also among three', async () => {
  const ledger = jsonl([500, 12_000, 1200].map((ms, i) => call(`r${i}`, `step${i}`, ms)));
  const { page } = await open(['analyze', 'l.jsonl'], { 'l.jsonl': ledger });
  expect(await figure(page, 'The slowest run').locator('figcaption').innerText()).toBe('The slowest run: r1, 12s');
});

test('each step has its whole name and its own p95, and its bar is drawn to that', async () => {
  const { page } = await open(['analyze', 'names.jsonl'], files);
  // The 76th of 80 runs is run 75.
  const wanted = [825, 1350, 1875];
  const chart = figure(page, 'Steps');
  expect(await rowsOf(chart)).toEqual(['825ms', '1.35s', '1.88s'].map((text, k) => [LONG_NAMES[k], `p95 ${text}`]));
  const widths = await chart
    .locator('rect.pale')
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().width));
  for (const [k, ms] of wanted.entries()) expect(widths[k] / widths[2]).toBeCloseTo(ms / wanted[2], 2);
});

test('a design of many steps shows the one at fault, and counts those left out', async () => {
  const chart = figure((await open(['plan', 'many.yaml'], files)).page, 'The design');
  expect((await rowsOf(chart)).map(([name]) => name)).toContain('step27');
  expect(await chart.innerText()).toContain('4 smaller steps left out');
});

test('the promised percentile is marked', async () => {
  const { page } = await open(['analyze', 'names.jsonl', '--budget', '9s', '--percentile', '90'], files);
  // The 72nd of 80 runs takes 900 + 42 × 71 ms.
  expect(await figure(page, 'Run latency').first().locator('svg').textContent()).toContain('p90 3.88s');
});

test('a percentile past the last boundary is only said to be above it', async () => {
  const text = await figure((await open(['fleet', 'a.prom', '--budget', '15s'], files)).page, 'gen_ai').textContent();
  expect(text).toContain('p95 above 10s');
  expect(text).toContain('30% took longer than 10s');
  expect(text).not.toContain('20s');
});
