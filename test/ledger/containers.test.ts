import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { analyzed, csv, refusal } from '../support/analyze.js';
import { budgetJson, folderWith } from '../support/cli.js';
import { call, jsonl } from '../support/ledgers.js';

const ROWS = [call('a', 'plan', 1200.5), call('a', 'write', 299.5), call('b', 'plan', 400)];
const CSV = csv(ROWS);
const pretty = (value) => JSON.stringify(value, null, 2);

test.each([
  ['JSONL with Windows line ends and a BOM', `\ufeff${jsonl(ROWS).replaceAll('\n', '\r\n')}`],
  ['JSONL with no last line end', jsonl(ROWS).trim()],
  ['JSONL under a title and in a code fence', `Export\n\`\`\`json\n${jsonl(ROWS)}\`\`\`\n`],
  ['a JSON array on one line', JSON.stringify(ROWS)],
  ['a pretty JSON array', pretty(ROWS)],
  ['pretty objects back to back', ROWS.map(pretty).join('\n')],
  ['an envelope', pretty({ page: 1, data: ROWS })],
  ['an envelope with a total', pretty({ name: 'bench', total_duration_s: 4, results: ROWS })],
  ['an object of rows by id', pretty(Object.fromEntries(ROWS.map((row, i) => [`case${i}`, row])))],
  [
    'a log with a prefix on each line',
    `INFO starting\n${jsonl(ROWS).replaceAll('{', '2026-06-01 10:00:00,123 INFO {')}`,
  ],
  [
    'events whose payloads have durations',
    jsonl([
      ...ROWS,
      { run_id: 'a', event: 'found', items: [{ name: 'film', duration_s: 600 }], result: { duration_s: 9 } },
    ]),
  ],
  [
    'arguments that are times',
    jsonl(ROWS.map((row) => ({ ...row, args: { start_time: 'tomorrow' }, meta: { end_time: 'noon' } }))),
  ],
  [
    'calls inside their runs',
    jsonl([
      {
        run_id: 'a',
        calls: [
          { step: 'plan', latency_ms: 1200.5 },
          { step: 'write', latency_ms: 299.5 },
        ],
      },
      { run_id: 'b', calls: [{ step: 'plan', latency_ms: 400 }] },
    ]),
  ],
  ["a logger's wrapper", jsonl(ROWS.map((extra) => ({ level: 'info', extra })))],
  ["Python's NaN", jsonl(ROWS).replaceAll('}', ', "cost_usd": NaN}')],
  ['gzip', gzipSync(jsonl(ROWS))],
  ['two gzip members', Buffer.concat([gzipSync(jsonl(ROWS.slice(0, 1))), gzipSync(jsonl(ROWS.slice(1)))])],
  ['CSV', CSV],
  ['tabs', csv(ROWS, '\t')],
  ['carriage returns alone', CSV.replaceAll('\n', '\r')],
  ['semicolons and decimal commas', csv(ROWS, ';').replaceAll('.', ',')],
  ['thousands points', csv(ROWS, ';').replaceAll('.', ',').replace('1200', '1.200')],
  ['thousands commas', CSV.replace('1200.5', '"1,200.5"')],
  ['every field quoted, with spaces between', CSV.replace(/[^,\n]+/g, ' "$&"')],
  ['titles, details and empty rows', `Latency report\nDuration,5 min\n\n${CSV.replace('\nb', '\n,,\n\nb')}`],
  ['a row of group names', `Run,,Timing\n${CSV}`],
  ['a row of units', CSV.replace('latency_ms\n', 'Latency\n,,ms\n')],
  ['a row of totals', `${CSV}Total,,1900\n`],
  ['a header repeated by joining files', CSV.replace('\nb', '\n\ufeffrun_id,step,latency_ms\nb')],
  ['names as words', CSV.replace('run_id,step,latency_ms', 'Run ID,STEP,"Latency\n(ms)"')],
  ['units in the cells', 'run_id,step,duration\na,plan,1.2005s\na,write,0:00:00.299500\nb,plan,400 ms\n'],
  ['a prompt with quotes and line breaks', csv(ROWS.map((row) => ({ prompt: 'say "hi",\n{"a":1}', ...row })))],
])('%s gives the same runs', async (_, ledger) => {
  const { runs, input, step } = await analyzed(ledger);
  expect(runs).toMatchObject({ count: 2, latencyMs: { p50: 400, p95: 1500 } });
  expect([step('plan').calls, input.used]).toEqual([2, 3]);
});

test('each row that is not used is counted under its reason', async () => {
  const { input } = await analyzed(`Title\n${jsonl([{ event: 'boot' }, ...ROWS])}\n{"run_id":"c","laten`);
  expect(input).toMatchObject({
    rows: 7,
    used: 3,
    skipped: { title: 1, 'no-latency': 1, blank: 1, 'half-written': 1 },
  });
});

test('a folder, a glob and a file named twice are each read once', async () => {
  const folder = folderWith({
    'a.jsonl': jsonl(ROWS.slice(0, 1)),
    'old/b.csv.gz': gzipSync(csv(ROWS.slice(1))),
    'notes.md': 'latency_ms\n9\n',
  });
  const { flows, input } = await analyze([folder, join(folder, '*.jsonl'), join(folder, 'a.jsonl')], { design: false });
  expect(input.notes.join()).toContain('notes.md');
  expect([input.files.length, flows[0].runs.latencyMs.p95]).toEqual([2, 1500]);
});

test('standard input may be gzipped', () => {
  expect(budgetJson('analyze -', { stdin: gzipSync(CSV) }).report.input).toMatchObject({ files: ['stdin'], used: 3 });
});

test.each([
  [
    'a line cut short before others',
    `${jsonl(ROWS)}{"run_id":"c","laten\n${jsonl(ROWS)}`,
    /ledger:4: .*cut short.*--skip-invalid/,
  ],
  ['text between records', `${jsonl(ROWS)}oops\n${jsonl(ROWS)}`, /ledger:4: .*not a JSON object/],
  ['a document cut short', pretty({ data: ROWS }).slice(0, -20), /ledger:1: .*cut short/],
  ['a word for a latency', `${CSV}c,plan,slow\n`, /ledger:5: latency_ms "slow" is not a duration/],
  ['a negative latency', `${CSV}c,plan,-3\n`, /ledger:5: .*"-3" is negative/],
  ['an instant for a latency', `${CSV}c,plan,1780000000000\n`, /ledger:5: .*over the limit/],
  ['a decimal comma without quotes', `${CSV}c,plan,12,5\n`, /ledger:5: this row has 4 fields/],
  ['a quote left open', `${CSV}c,"plan,12\nd,plan,13\n`, /ledger:5: a quote/],
  ['a second header in another order', `${CSV}latency_ms,step,run_id\n5,plan,c\n`, /ledger:5: this header differs/],
  [
    'a number that may be thousands',
    'run_id;latency_ms\na;529\nb;1.483\n',
    /ledger:3: "1.483" may be 1483 or 1.483.*--decimal/,
  ],
  ['a list for a latency', '{"latency_ms":[9000,8000]}\n', /ledger:1: .*not a duration/],
  ['a latency in each of two objects', '{"run_id":1,"a":{"latency_ms":1},"b":{"latency_ms":2}}\n', /--step-columns/],
  ['no unit', 'run_id,latency\na,5\n', /ledger:2: .*no unit.*--unit/],
  ['no latency', 'run_id,tokens\na,5\n', /columns are run_id and tokens.*--field latency=/],
  ['only a header', 'run_id,latency_ms\n', /has no rows/],
  ['nothing', '', /has no rows/],
  ['UTF-16', Buffer.from(`\ufeff${CSV}`, 'utf16le'), /not UTF-8/],
  ['gzip that ends early', gzipSync(CSV).subarray(0, 30), /ends early/],
])('%s is refused with its place and a remedy', async (_, ledger, message) => {
  expect(await refusal(ledger)).toMatch(message);
});

test('--skip-invalid counts what it cannot read', async () => {
  const { input } = await analyzed(`${CSV}c,plan,slow\nd,plan,7\n`, { skipInvalid: true });
  expect(input).toMatchObject({ used: 4, skipped: { invalid: 1 } });
});

test('a line that is not valid JSON is not quoted, since it may hold a prompt', async () => {
  expect(await refusal(`{"prompt":"secret",}\n${jsonl(ROWS)}`)).not.toContain('secret');
});
