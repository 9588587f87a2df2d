import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { writeLedger } from '../bench/ledgers.js';
import { analyzed, csv } from '../support/analyze.js';
import { BIN, budget, budgetJson, fixture, folderWith } from '../support/cli.js';
import { call, jsonl, naivePercentile, span, times } from '../support/ledgers.js';

const CAPPED = { NODE_OPTIONS: '--max-old-space-size=128' };
const MIB = 2 ** 20;

// Over 24 MiB in either format, which is where threads take over. Each run has a row in each half of the file.
const RUNS = 40_000;
const latencyOf = (i) => 1 + ((i * 7919) % 5003);
const prompt = `${'a "quoted" line,\n'.repeat(3)}${'x'.repeat(280)}`;
const ROWS = times(2 * RUNS, (i) => call(`run-${i % RUNS}`, `step-${i % 3}`, latencyOf(i), { prompt }));

const EXPECTED_MS = times(RUNS, (i) => latencyOf(i) + latencyOf(i + RUNS));
const FILE_ROWS = 800;
const inFile = (ledger) => ({ files: { ledger } });
const lineOf = (linesPerRow, linesAbove) => (row) => `ledger:${row * linesPerRow + linesAbove + 1}`;

// Each gives the place of a row, and how to hand the rows over.
test.each([
  ['JSONL', lineOf(1, 0), (rows) => inFile(jsonl(rows))],
  ['CSV with line breaks in its fields', lineOf(4, 1), (rows) => inFile(csv(rows))],
  ['an indented JSON list', lineOf(6, 1), (rows) => inFile(JSON.stringify(rows, null, 2))],
  ['a JSON list on one line', lineOf(0, 0), (rows) => inFile(JSON.stringify(rows))],
  ['gzip', lineOf(4, 1), (rows) => inFile(gzipSync(csv(rows), { level: 1 }))],
  // Twice the size, since threads join a pipe only after its first 24 MiB.
  ['a pipe', (row) => `stdin:${row + 1}`, (rows) => ({ stdin: jsonl(rows.map((row) => ({ ...row, again: prompt }))) })],
  [
    'many small files',
    (row) => `${100 + Math.floor(row / FILE_ROWS)}.jsonl:${(row % FILE_ROWS) + 1}`,
    (rows) => ({
      files: Object.fromEntries(
        times(rows.length / FILE_ROWS, (i) => [
          [`ledger/${100 + i}.jsonl`, jsonl(rows.slice(i * FILE_ROWS, (i + 1) * FILE_ROWS))],
        ]),
      ),
    }),
  ],
])('threads read %s whole, and name the first bad row', (_, placeOf, given) => {
  const good = given(ROWS);
  const command = `analyze ${good.stdin ? '-' : 'ledger'}`;
  const { report } = budgetJson(command, good);
  expect(report.input).toMatchObject({ rows: 2 * RUNS, used: 2 * RUNS });
  expect(report.flows[0].runs).toMatchObject({
    count: RUNS,
    latencyMs: { p50: naivePercentile(EXPECTED_MS, 50), p99: naivePercentile(EXPECTED_MS, 99) },
  });

  const bad = ROWS.with(70_000, call('r', 'x', -1, { prompt })).with(79_000, call('r', 'x', -2, { prompt }));
  expect(budget(command, given(bad)).stderr).toContain(`${placeOf(70_000)}: latency_ms "-1"`);
});

test.each([
  ['agents', 24_000],
  ['otlp', 36_000],
  ['short csv', 300_000],
])('the report on %s is the same on one thread and on several', async (style, rows) => {
  const cwd = folderWith();
  writeLedger(join(cwd, 'ledger'), rows, style);
  expect(statSync(join(cwd, 'ledger')).size).toBeGreaterThan(24 * MIB);
  // Run from its sources, the library has no file for its workers.
  const alone = await analyze(join(cwd, 'ledger'), { design: false });
  const { report } = budgetJson(['analyze', join(cwd, 'ledger')]);
  expect([report.input, report.flows]).toEqual(JSON.parse(JSON.stringify([alone.input, alone.flows])));
});

test('runs that hold their calls and have no id stay apart, whichever thread reads them', () => {
  const ledger = jsonl(
    times(2 * RUNS, (i) => ({ latency_ms: latencyOf(i), prompt, calls: [{ step: 'a', latency_ms: 1 }] })),
  );
  const [{ runs, chain }] = budgetJson('analyze ledger', inFile(ledger)).report.flows;
  expect([runs.count, chain.calls.p99]).toEqual([2 * RUNS, 1]);
});

test('a short last row counts if any thread saw a short row before', () => {
  const rows = times(2 * RUNS, (i) => `run-${i},${latencyOf(i)}${i === RUNS ? '' : `,${'x'.repeat(330)}`}`);
  const ledger = `run_id,latency_ms,note\n${rows.join('\n')}\nlast,5`;
  expect(budgetJson('analyze ledger', inFile(ledger)).report.input).toMatchObject({ used: 2 * RUNS + 1, skipped: {} });
});

test('a bad row is named rather than the end of the gzip data that follows it', () => {
  const packed = gzipSync(jsonl(ROWS.with(60_000, call('r', 'x', -1, { prompt }))), { level: 0 });
  expect(budget('analyze ledger', inFile(packed.subarray(0, -100))).stderr).toContain('ledger:60001:');
});

test('reads that take turns on one thread do not disturb each other', async () => {
  // Gzip arrives in blocks, between which the other reads go on.
  const rows = (ms) => times(20_000, (i) => call(`run-${i}`, `step-${ms}`, ms, { prompt }));
  const ledgers = [jsonl(rows(1.5)), csv(rows('2,5'), ';'), jsonl(rows(3).with(15_000, call('r', 'x', -1)))];
  const [a, b, c] = await Promise.allSettled(ledgers.map((text) => analyzed(gzipSync(text))));
  expect([a, b].map(({ value }) => [value.runs.count, value.runs.latencyMs.p99, value.steps.length])).toEqual([
    [20_000, 1.5, 1],
    [20_000, 2.5, 1],
  ]);
  expect(c.reason.message).toContain('ledger:15001:');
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
