import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TableWriter } from '../../src/ledger/fields/table-writer.js';
import { findFormat, openReader } from '../../src/ledger/formats/file-format.js';
import { Feed } from '../../src/ledger/scan/feed.js';
import { toCallTable } from '../../src/ledger/table/call-table.js';
import { chooseRunIds } from '../../src/ledger/table/run-ids.js';
import { csv } from '../support/analyze.js';
import { iso, jsonl } from '../support/ledgers.js';

const OPTIONS = { skipInvalid: true };

/** The rows that a file gives when its bytes arrive cut at the given places. */
async function read(text, { cuts = [], scans = true } = {}) {
  const bytes = Buffer.from(text);
  const writer = new TableWriter(OPTIONS);
  if (!scans) writer.shapes.learn = () => {};
  const format = findFormat(bytes, 'ledger', OPTIONS);
  const feed = new Feed(openReader(format, writer, true));
  const body = bytes.subarray(format.bytesAbove);
  const ends = [...cuts.map((cut) => cut % (body.length + 1)).sort((a, b) => a - b), body.length];
  for (const [i, end] of ends.entries()) feed.push(body.subarray(ends[i - 1] ?? 0, end));
  feed.drain(true);
  return tableOf(writer.chunk);
}

function tableOf(chunk) {
  if (chunk.count === 0) return { rows: [], skipped: chunk.log.skipped };
  chooseRunIds(chunk, chunk.log, {});
  const table = toCallTable(chunk, [], chunk.log);
  const rows = Array.from({ length: table.count }, (_, row) => ({
    line: table.line[row],
    values: [
      ...['kind', 'status', 'clock', 'latencyMs', 'startMs', 'costUsd', 'ttftMs'].map((name) =>
        Number((table[name]?.[row] ?? Number.NaN).toPrecision(13)),
      ),
      ...['run', 'step', 'provider'].map((name) => table[name]?.names.nameOf(table[name].codes[row]) ?? ''),
    ],
  }));
  return { rows, skipped: table.input.skipped };
}

const outcome = (result) =>
  result.catch((error) => (error.name === 'InputError' ? error.message : Promise.reject(error)));

const text = fc.oneof(
  fc.constantFrom('a', 'search', ' x ', 'None', 'say "hi"', 'a,b', 'two\nlines', 'back\\slash', 'é日本😀'),
  fc.string({ unit: 'grapheme', maxLength: 20 }),
);
const amount = fc.oneof(
  fc.nat(100_000),
  fc.integer({ min: -5, max: 1e7 }).map((n) => n / 997),
  fc.constant(1e-7),
);
const row = fc.record(
  {
    run_id: fc.oneof(text, fc.nat(5), fc.constant(7.5)),
    step: text,
    latency_ms: fc.option(amount),
    start: fc.nat(2e8).map(iso),
    ok: fc.option(fc.boolean()),
    cost_usd: amount,
    note: text,
    args: fc.option(fc.dictionary(text, amount, { maxKeys: 2 })),
    results: fc.array(fc.oneof(text, fc.constant({ a: 1 })), { maxLength: 2 }),
  },
  { requiredKeys: ['run_id', 'latency_ms', 'note'] },
);
const attempts = fc.array(
  fc.record({ provider: text, latency_ms: amount, ok: fc.boolean(), tags: fc.constant([1]) }, { requiredKeys: [] }),
  { maxLength: 3 },
);
const cuts = fc.array(fc.nat(), { maxLength: 8 });

const SPELLINGS = [
  (line) => line,
  (line) => line.replaceAll('":', '": ').replaceAll(',"', ', "'),
  (line) => line.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  (line) => line.replace(/(?<=":)\d+(?=[,}])/g, (number) => Number(number).toExponential()),
  (line) => line.replace(/(?<=":)\d+(?=[,}])/g, '$&.0'),
  (line) => line.replace('{', '{"step":"first",'),
];

test('the JSON scanner gives the table that JSON.parse gives, wherever the bytes are cut', async () => {
  const line = fc
    .tuple(row, fc.option(attempts, { freq: 2 }), fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(...SPELLINGS))
    .map(([fields, attempts, extra, spell]) => spell(JSON.stringify({ ...fields, attempts, extra: [extra] })));
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 1, maxLength: 12 }), cuts, async (lines, at) => {
      // Twice over, so that every line also comes when its shape is known.
      const ledger = `${[...lines, ...lines].join('\n')}\n`;
      expect(await outcome(read(ledger, { cuts: at }))).toEqual(await outcome(read(ledger, { scans: false })));
    }),
    { numRuns: 300 },
  );
});

test('the CSV scanner gives the table that csv-parse gives, wherever the bytes are cut', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(row, { minLength: 1, maxLength: 12 }),
      fc.constantFrom(',', ';', '\t'),
      cuts,
      async (rows, delimiter, at) => {
        const ledger = csv(
          rows.map(({ args, results, ...fields }) => ({ ...fields, cost_usd: 0.5 })),
          delimiter,
        );
        const parsed = jsonl(parse(ledger, { delimiter, columns: true }));
        const [scanned, expected] = [await read(ledger, { cuts: at }), await read(parsed, { scans: false })];
        expect(scanned.rows.map(({ values }) => values)).toEqual(expected.rows.map(({ values }) => values));
      },
    ),
    { numRuns: 300 },
  );
});

const SAMPLE = [1, 2, 3, 4].map((i) => ({
  run_id: `r${i}`,
  step: 'a"b',
  start: iso(i),
  latency_ms: 10.5 * i,
  ok: true,
  tags: [1, { a: null }],
  ...(i % 2 && { attempts: [{ provider: 'a', latency_ms: i }, { latency_ms: 2 }] }),
}));
const damage = fc.array(
  fc.tuple(
    fc.nat(),
    fc.constantFrom('', '"', '\\', '\n', '{', '}', '[', ']', ',', ':', '0', '-', 'e', '.', '\t', '\0', 'é'),
  ),
  { minLength: 1, maxLength: 3 },
);
const damaged = (ledger, edits) =>
  edits.reduce((all, [at, put]) => all.slice(0, at % all.length) + put + all.slice((at % all.length) + 1), ledger);

test('on damaged JSON the scanner accepts nothing that JSON.parse would not', async () => {
  await fc.assert(
    fc.asyncProperty(damage, cuts, async (edits, at) => {
      const ledger = jsonl(SAMPLE.slice(0, 1)) + damaged(jsonl(SAMPLE), edits);
      expect(await outcome(read(ledger, { cuts: at }))).toEqual(await outcome(read(ledger, { scans: false })));
    }),
    { numRuns: 1000 },
  );
});

test.each([
  ['indented', (rows) => JSON.stringify(rows, null, 2).replace(/"run_id": "r2"[^}]*\}/, '"run_id": "r2')],
  ['on one line', (rows) => JSON.stringify(rows).replace(/"run_id":"r2"[^}]*\},/, '"run_id":"r2"')],
])('a record that is cut short in a list, %s, costs only itself, wherever the bytes are cut', async (_, write) => {
  const ledger = write([1, 2, 3, 4].map((i) => ({ run_id: `r${i}`, latency_ms: i })));
  for (let cut = 0; cut < ledger.length; cut++) {
    const { rows, skipped } = await read(ledger, { cuts: [cut] });
    expect([rows.map(({ values }) => values[3]), skipped]).toEqual([[1, 3, 4], { invalid: 1 }]);
  }
});

test('an attempt that cannot be read takes its whole row with it', async () => {
  const ladder = (ms) => ({
    run_id: 'r',
    cost_usd: 1,
    attempts: [{ provider: 'p', latency_ms: 4 }, { latency_ms: ms }],
  });
  const last = { latency_ms: 7 };
  const { rows, skipped } = await read(jsonl([ladder('bad'), ladder('bad'), last]));
  expect([rows.map(({ values }) => values), skipped]).toEqual([
    [(await read(jsonl([last]))).rows[0].values],
    { invalid: 2 },
  ]);
});

test('damaged CSV gives the same wherever the bytes are cut', async () => {
  await fc.assert(
    fc.asyncProperty(damage, cuts, async (edits, at) => {
      const ledger = damaged(csv(SAMPLE.map(({ attempts, ...fields }) => fields)), edits);
      expect(await outcome(read(ledger, { cuts: at }))).toEqual(await outcome(read(ledger)));
    }),
    { numRuns: 500 },
  );
});
