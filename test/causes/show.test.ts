import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyze, show } from '../../src/index.js';
import { budget } from '../support/cli.js';
import { call, jsonl, span, times } from '../support/ledgers.js';

const shown = (records, options) => show({ records }, { design: false, ...options });
const outline = ({ run }) =>
  run.lines.map(({ type, name, depth, latencyMs }) => `${depth} ${type} ${name} ${latencyMs}`);
const USUAL = times(30, (i) => [
  span(`q${i}`, 'search', 0, 100),
  span(`q${i}`, 'write', 100, 600, { output_tokens: 100 }),
]);

/** 130 calls of a second, but for one of 90 s near the end. */
const LONG = times(130, (k) =>
  span(
    'r7',
    k === 122 ? 'run_tests' : 'think',
    1000 * k + (k > 122 ? 89_000 : 0),
    1000 * k + (k >= 122 ? 90_000 : 1000),
  ),
);

test('the slowest run is drawn unless one is named, and analyze gives the same account of it', async () => {
  const rows = [call('a', 'x', 500), call('b', 'x', 12_000), call('c', 'x', 1200)];
  const slowest = await shown(rows);
  expect(slowest).toMatchObject({ run: { id: 'b' }, runs: { count: 3, slower: 0 }, findings: [] });
  expect(await shown(rows, { run: 'a' })).toMatchObject({ run: { id: 'a' }, runs: { slower: 2 }, causes: [] });
  expect((await analyze({ records: rows }, { design: false })).flows[0].slowestRuns[0]).toEqual(slowest.run);
});

test('a call has its attempts and the waits between them, and is held against its step', async () => {
  const report = await shown([
    ...USUAL,
    span('slow', 'search', 0, 1000, { provider: 'free', status: 'timeout' }),
    span('slow', 'search', 1500, 2000, { provider: 'paid' }),
    span('slow', 'write', 3000, 11_000, { output_tokens: 1600 }),
  ]);
  expect(outline(report)).toEqual([
    '0 call search 2000',
    '1 attempt free 1000',
    '1 wait  500',
    '1 attempt paid 500',
    '0 gap  1000',
    '0 call write 8000',
  ]);
  expect(report.run.lines.at(-1)).toMatchObject({
    isLong: true,
    usualMs: 500,
    outputTokens: 1600,
    usualOutputTokens: 100,
  });
  expect(report.causes[0]).toMatchObject({ kind: 'more-output', step: 'write', addedMs: 7500 });
});

test('a call that ran beside a longer one is off the critical path', async () => {
  const { run } = await shown([span('r', 'a', 0, 100), span('r', 'b', 0, 900), span('r', 'c', 900, 1000)]);
  expect(run.lines.map(({ onCriticalPath }) => onCriticalPath)).toEqual([false, true, true]);
});

test('ordinary calls fold, and the longest stays however late it comes', async () => {
  const report = await shown(LONG);
  expect(outline(report)).toEqual(['0 fold think 122000', '0 call run_tests 90000', '0 fold think 7000']);
  expect(report.run.attempts.map(({ step }) => step)).toContain('run_tests');
});

test('the lines of any run are few, stand for each call once, and have its longest call', async () => {
  const anyCall = fc.tuple(
    fc.constantFrom('a', 'b', 'c'),
    fc.nat(50_000),
    fc.integer({ min: 1, max: 30 }),
    fc.boolean(),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(anyCall, { minLength: 1, maxLength: 200, size: 'max' }), async (calls) => {
      const { run } = await shown(
        calls.map(([step, fromMs, size, isOk], i) =>
          span('r', step, fromMs, fromMs + size ** 3, { call_id: i, status: isOk ? 'ok' : 'error' }),
        ),
      );
      expect(run.lines.length).toBeLessThanOrEqual(36);
      expect(run.lines.reduce((total, line) => total + line.calls, 0)).toBe(calls.length);
      const lengths = run.lines.filter(({ type }) => type === 'call').map(({ latencyMs }) => latencyMs);
      expect(lengths).toContain(Math.max(...calls.map(([, , size]) => size ** 3)));
    }),
    { numRuns: 40 },
  );
});

test('a run is found by the start of a long id, or by its place where its id is no id', async () => {
  const rows = [call('0af7651916cd43dd', 'x', 5), call('0af76519ffff43dd', 'x', 6), call('my secret plan', 'x', 7)];
  expect((await shown(rows, { run: '0af765191' })).run.latencyMs).toBe(5);
  await expect(shown(rows, { run: '0af76519' })).rejects.toThrow('fits several runs');
  const files = { 'l.jsonl': jsonl(rows) };
  const { stdout } = budget('show l.jsonl --run l.jsonl:3', { files });
  expect(stdout).toContain('l.jsonl:3 took 7ms');
  const refused = budget('show l.jsonl --run r77', { files });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('there is no run "r77"') });
  expect(stdout + refused.stderr).not.toContain('secret');
});

test('a cancelled run can be named, though it is in no percentile', async () => {
  const report = await shown([...USUAL, span('gone', 'search', 0, 50, { status: 'cancelled' })], { run: 'gone' });
  expect(report).toMatchObject({ outcome: 'cancelled', runs: { count: 30 } });
});

test('the command draws bars in the terminal, leaves them to a chart in HTML, and gates nothing', () => {
  const files = { 'l.jsonl': jsonl(LONG) };
  const { status, stdout } = budget('show l.jsonl --budget 1s', { files });
  expect(status).toBe(0);
  expect(stdout).toMatch(/^122 calls: think +▒{11} +2m2s\nrun_tests +█{8} +90s$/m);
  const html = budget('show l.jsonl --format html', { files }).stdout;
  expect(html).toMatch(/<figure>.*run_tests/s);
  expect(html).not.toContain('█');
});

test.each(['--format junit', '--format github', '--out run.xml'])(
  '%s is refused, since it would read as a pass',
  (flags) => {
    const refused = budget(`show l.jsonl ${flags}`, { files: { 'l.jsonl': jsonl(USUAL) } });
    expect(refused).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('checks nothing') });
  },
);
