import { expect, test } from 'vitest';
import { analyze, render } from '../../src/index.js';
import { budget, fixture } from '../support/cli.js';
import { call, span, times } from '../support/ledgers.js';

const textOf = async (records, options) =>
  render(await analyze({ records }, { design: false, ...options }), 'text', { columns: 200 });
const firstScreen = (text) => text.split('\n').slice(0, 8).join('\n');

test('the first screen has the verdict, the cause with its numbers, and a change', async () => {
  const answer = (i, tokens) => call(`r${i}`, 'write', 10 * tokens, { model: 'm', output_tokens: tokens });
  const text = await textOf(
    times(100, (i) => answer(i, i < 10 ? 1600 : 100)),
    { budgetMs: 5000 },
  );
  expect(firstScreen(text)).toMatch(
    /^OVER BUDGET .*\n\nWhy +The slow runs wrote 1,600 tokens in write, against the usual 100\. .*\nChange +\S.*write/,
  );
});

test('where most runs are late, it says where all the time goes', async () => {
  const rows = times(50, (i) => [call(`r${i}`, 'think', 3000), call(`r${i}`, 'search', i < 3 ? 1500 : 1000)]);
  expect(firstScreen(await textOf(rows, { budgetMs: 2000 }))).toContain(
    'Even the median run takes 4s. 74% of the time goes to think',
  );
});

test('where the gate fails for another reason, that is the reason given', async () => {
  const rows = times(100, (i) => call(`r${i}`, 'search', 100, { status: i < 30 ? 'error' : 'ok' }));
  expect(firstScreen(await textOf(rows, { budgetMs: 2000 }))).toMatch(/Why +30 of 100 runs/);
});

test('a healthy flow gets no reason, no change, and no table that does not apply', async () => {
  const rows = times(100, (i) => span(`r${i}`, 'search', 10 * i, 11 * i + 500));
  expect(await textOf(rows, { budgetMs: 2000 })).not.toMatch(/Why|Change|SLO|Over time|Rule of thumb|tokens|rung|node/);
});

test('a miss by a millisecond shows in the two figures', async () => {
  expect(await textOf([call('r', 'x', 1998)], { budgetMs: 1997 })).toContain('1998ms against 1997ms');
});

test('the step at fault is shown among many, however little of the time it takes, and the rest are counted', async () => {
  const names = [...'abcdefghijklmnopqrs'].map((letter) => `step_${letter}`);
  const rows = times(100, (i) => [
    ...names.map((name) => call(`r${i}`, name, 1000)),
    call(`r${i}`, 'culprit', i < 6 ? 5000 : 1),
  ]);
  const text = await textOf(rows, { budgetMs: 20_000 });
  expect(text).toMatch(/^culprit +tool +100 /m);
  expect(text).toContain('8 more steps');
});

test('a baseline is named, and has a row for each step', () => {
  const { stdout } = budget('analyze tokens-after.csv --baseline tokens.csv', { cwd: fixture('.') });
  expect(stdout).toContain('Slower than the baseline: 200 runs in tokens.csv');
  expect(stdout.match(/^\w+(?= .*→)/gm)).toEqual(expect.arrayContaining(['plan', 'search', 'write']));
});

test('thousands of flows each measure only their own step', async () => {
  const nameOf = (i) => [...String(i)].map((digit) => 'qrstuvwxyz'[digit]).join('');
  const records = times(3000, (i) => call(`r${i}`, `s${nameOf(i)}`, 1 + i, { flow: `f${nameOf(i)}` }));
  const { flows } = await analyze({ records }, { design: false });
  expect(flows.filter(({ name, steps }) => steps.length === 1 && steps[0].name === `s${name.slice(1)}`)).toHaveLength(
    3000,
  );
});
