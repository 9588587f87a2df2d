import { expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { structureIn } from '../../src/ledger/fields/values/lists.js';
import { analyzed, csv, refusal } from '../support/analyze.js';
import { call, iso, T0, times } from '../support/ledgers.js';

/** Twenty-one latencies whose median is 1,010 ms. */
const rows = (fields) => times(21, (i) => ({ ...fields(1000 + i, i) }));
const perRow = { runPerRow: true };

test.each([
  ['an empty column', (ms) => ({ latency_ms: null, response_time_ms: ms })],
  ['a setting', (ms) => ({ duration_s: 30, response_time_ms: ms })],
  ['a setting beside a start and an end', (ms) => ({ duration_s: 30, start: iso(0), end: iso(ms) })],
  ['a setting with two values', (ms, i) => ({ duration_s: 1 + (i % 2), took_ms: ms })],
  ['an empty start', (ms) => ({ start: null, ts: iso(0), end: iso(ms) })],
  ['a date', (ms, i) => ({ response_time: iso(i), took_ms: ms })],
  ['an epoch number', (ms, i) => ({ time_ms: T0 + i, total_ms: ms })],
])('%s does not hide the latency', async (_, fields) => {
  for (const ledger of [rows(fields), csv(rows(fields))])
    expect((await analyzed(ledger, perRow)).runs.latencyMs.p50).toBe(1010);
  const { flows } = await analyze([{ records: rows(fields) }], { ...perRow, design: false });
  expect(flows[0].runs.latencyMs.p50).toBe(1010);
});

const results = rows((ms) => ({ latencyMs: ms, success: true }));
test.each([
  { results: { results }, config: { defaultTest: { vars: { duration_s: 2 } } } },
  { model: 'm', duration_s: 120, results },
  { summary: { duration_ms: 5 }, answers: results },
  { total_time_s: 60, padding: 'x'.repeat(300_000), data: rows((ms) => ({ duration_s: 9, took_ms: ms })) },
])('a total or a setting beside a list of results is no latency (%#)', async (document) => {
  expect((await analyzed(JSON.stringify(document), perRow)).runs).toMatchObject({
    count: 21,
    latencyMs: { p50: 1010 },
  });
});

test("a call's own latency stands, whatever its results hold", async () => {
  const ledger = [{ run_id: 'r', latency_ms: 7, results: [{ duration_s: 600 }] }, call('s', 'ping', 7, { results })];
  expect((await analyzed(ledger)).runs).toMatchObject({ count: 2, latencyMs: { p99: 7 } });
});

test.each([
  [(ms) => ({ duration_s: 30, ttlb_ms: ms }), ['--field', 'latency=ttlb_ms']],
  [(ms, i) => ({ time: iso(i), sent_ms: T0 + i, timeout_ms: 5 + i, wait: `${ms}ms` }), ['--field', 'latency=wait']],
  [(_, i) => ({ time: iso(i), timezone: 'UTC', response_time: iso(i) }), undefined],
])('only a column that works is offered as the latency (%#)', async (fields, retryWith) => {
  const error = await analyzed(rows(fields), perRow).catch((caught) => caught);
  expect([error.name, error.retryWith]).toEqual(['InputError', retryWith]);
  if (!retryWith) return;
  const latency = retryWith[1].split('=')[1];
  expect((await analyzed(rows(fields), { ...perRow, fields: { latency } })).runs.latencyMs.p50).toBe(1010);
});

test.each([
  [
    "[{'a': 'it\\'s', 'b': None, 'c': True, 'd': (1, 2,), 'e': 1e-05}]",
    [{ a: "it's", b: null, c: true, d: [1, 2], e: 1e-5 }],
  ],
  ["[{'a': np.float64(1.5)}\n {'a': nan, 's': <Status.OK: 'ok'>}]", [{ a: 1.5 }, { a: null, s: 'ok' }]],
  ["[{'at': datetime.datetime(2026, 6, 1), 'error': \"can't: None\"}]", [{ at: null, error: "can't: None" }]],
  ['[{', undefined],
])('Python prints %s', (text, value) => expect(structureIn(text)).toEqual(value));

test('attempts may be text as Python prints it, in a cell or in JSON, and must then be readable', async () => {
  const attempts =
    "[{'provider': 'a', 'latency_ms': 900, 'ok': False}, {'provider': 'b', 'latency_ms': 100, 'ok': True}]";
  const ledger = times(3, (i) => call(i, 'search', 1000, { attempts: i ? attempts : 'one' }));
  for (const file of [ledger, csv(ledger)])
    expect((await analyzed(file)).step('search').rungs.find(({ provider }) => provider === 'b').attempts).toBe(2);
  expect(await refusal(csv([call('r', 'x', 5, { attempts: "[{'latency_ms': 9" })]))).toMatch(/ledger:2: the attempts/);
});

test('a header may be longer than the part of a file that is first looked at', async () => {
  const wide = Object.fromEntries(times(12_000, (i) => [[`a_rather_long_column_name_${i}`, 1]]));
  const ledger = csv([100, 300].map((ms) => ({ ...wide, run_id: 'r', latency_ms: ms })));
  expect((await analyzed(ledger)).runs.latencyMs.p50).toBe(400);
});

test.each([
  ['P0DT0H0M1.200S', 1200],
  ['P0Y0M0DT0H1M', 60_000],
  ['P1D', 86_400_000],
])('the duration %s is %i ms, beside an instant that is quoted twice', async (latency, ms) => {
  const { runs } = await analyzed(csv([{ run_id: 'r', start: `"${iso(0)}"`, latency }]));
  expect(runs.latencyMs.p50).toBe(ms);
});

test('nanoseconds that look like a date only lack their unit', async () => {
  expect(await refusal([{ duration: 1_500_000_000 }])).toContain('--unit');
});

test('a first token without a unit is left out with a note', async () => {
  const { input } = await analyzed([call('r', 'x', 500, { time_to_first_token: 0.2 })]);
  expect(input.notes.join()).toContain('time_to_first_token have no unit');
});

test('a month is no duration', async () => {
  expect(await refusal([{ latency: 'P1M' }])).toContain('not a duration');
});

test('--field reaches into lists, also where a cell spells one', async () => {
  const ledger = (tags) => times(3, (i) => ({ run_id: i, latency_ms: 5, tags }));
  for (const file of [ledger(['v2', 'plan']), csv(ledger('["v2","plan"]')), csv(ledger("['v2', 'plan']"))])
    expect((await analyzed(file, { fields: { step: 'tags.1' } })).steps).toMatchObject([{ name: 'plan', calls: 3 }]);
});

test("--field reaches into a call's arguments, whose keys are otherwise not looked at", async () => {
  const ledger = times(3, (i) => ({ run_id: i, latency_ms: 5, args: { [`key${i}`]: 1, action: 'plan' } }));
  expect((await analyzed(ledger, { fields: { step: 'args.action' } })).steps).toMatchObject([
    { name: 'plan', calls: 3 },
  ]);
});

test('a period after a name does not split its run into two flows', async () => {
  const { runs } = await analyzed(['answer', 'answer.', 'answer'].map((flow) => call('r', 'x', 100, { flow })));
  expect(runs).toMatchObject({ count: 1, latencyMs: { p50: 300 } });
});

test('a start with a zone and an end without one are on the same clock', async () => {
  const row = { run_id: 'r', start: '2026-06-01T12:00:00.100+02:00', end: '2026-06-01 12:00:01.600' };
  expect((await analyzed([row])).runs.latencyMs.p50).toBe(1500);
});
