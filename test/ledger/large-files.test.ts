import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { csv } from '../support/analyze.js';
import { BIN, budget, budgetJson, fixture } from '../support/cli.js';
import { call, jsonl, naivePercentile, span, times } from '../support/ledgers.js';

const CAPPED = { NODE_OPTIONS: '--max-old-space-size=128' };
const MIB = 2 ** 20;

// Over 24 MiB in either format, which is where threads take over. Each run has a row in each half of the file.
const RUNS = 40_000;
const latencyOf = (i) => 1 + ((i * 7919) % 5003);
const prompt = `${'a "quoted" line,\n'.repeat(3)}${'x'.repeat(280)}`;
const ROWS = times(2 * RUNS, (i) => call(`run-${i % RUNS}`, `step-${i % 3}`, latencyOf(i), { prompt }));

test.each([
  ['JSONL', jsonl, 1, 0],
  ['CSV with line breaks in its fields', csv, 4, 1],
])('threads read large %s whole, and keep its line numbers', (_, write, linesPerRow, headerLines) => {
  const { report } = budgetJson('analyze ledger', { files: { ledger: write(ROWS) } });
  const expected = times(RUNS, (i) => latencyOf(i) + latencyOf(i + RUNS));
  expect(report.input).toMatchObject({ rows: 2 * RUNS, used: 2 * RUNS });
  expect(report.flows[0].runs).toMatchObject({
    count: RUNS,
    latencyMs: { p50: naivePercentile(expected, 50), p99: naivePercentile(expected, 99) },
  });

  const bad = ROWS.with(70_000, call('r', 'x', -1, { prompt })).with(79_000, call('r', 'x', -2, { prompt }));
  expect(budget('analyze ledger', { files: { ledger: write(bad) } }).stderr).toContain(
    `ledger:${70_000 * linesPerRow + headerLines + 1}: latency_ms "-1"`,
  );
});

const letters = (i) =>
  [...i.toString(26)].map((digit) => String.fromCharCode(97 + Number.parseInt(digit, 26))).join('');

test.each([
  ['a JSON line', () => Buffer.concat([Buffer.from('{"a":"'), Buffer.alloc(129 * MIB, 'x')]), 'limit of 128 MiB'],
  ['a CSV row', () => `latency_ms,a\n1,"${'x'.repeat(17 * MIB)}`, 'limit of 16 MiB'],
  [
    'unpacked size',
    () =>
      Buffer.concat(
        Array(400).fill(gzipSync(Buffer.concat([Buffer.from('{"latency_ms":1}\n'), Buffer.alloc(MIB, ' ')]))),
      ),
    'over 300 times its size',
  ],
  ['nesting', () => `{"a":${'['.repeat(100_000)}`, 'limit of 200 levels'],
  ['distinct step names', () => jsonl(times(11_000, (i) => call('r', letters(i), 1))), 'the limit is 10,000'],
])('%s past its limit is refused under a memory cap', (_, make, message) => {
  const { status, stderr } = budget('analyze ledger', { files: { ledger: make() }, env: CAPPED });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('a run of 100,000 calls, each overlapping the next, is measured', () => {
  const ledger = jsonl(times(100_000, (i) => span('r', 'x', 10 * i, 10 * i + 15)).reverse());
  const [flow] = budgetJson('analyze ledger --budget 1s', { files: { ledger }, env: CAPPED }).report.flows;
  expect([flow.chain.calls.p50, flow.chain.depth.p50, flow.timeMs.tool]).toEqual([100_000, 50_000, 1_000_005]);
});

test('a closed pipe ends quietly, with the exit code of the verdict', async () => {
  const child = spawn(process.execPath, [BIN, 'analyze', fixture('sick.jsonl'), '--budget', '10s']);
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  child.stdout.destroy();
  expect([(await once(child, 'close'))[0], stderr]).toEqual([1, '']);
});

test('Ctrl-C ends a read at once, with no report', async () => {
  const child = spawn(process.execPath, [BIN, 'analyze', '-']);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  // More than a pipe holds, so the write returns only once the reader is at work.
  await new Promise((resolve) => child.stdin.write(jsonl(ROWS.slice(0, 5000)), resolve));
  child.kill('SIGINT');
  expect([(await once(child, 'close'))[1], output]).toEqual(['SIGINT', '']);
});
