import { expect, test } from 'vitest';
import { analyzed, csv, refusal } from '../support/analyze.js';
import { call, iso, T0, times } from '../support/ledgers.js';

test.each([
  [{ latencyMs: 1500 }],
  [{ 'Latency (s)': 1.5 }],
  [{ duration_us: 1_500_000 }],
  [{ elapsed_ns: 1.5e9 }],
  [{ DURATIONMS: 1500 }],
  [{ end_to_end_latency_s: 1.5, inter_token_latency_s: 9 }],
  [{ latency: '1s 500ms' }],
  [{ latency: 'PT1.5S' }],
  [{ elapsed: { secs: 1, nanos: 500_000_000 } }],
  [{ latency: { value: 1.5, unit: 's' } }],
  [{ latency: { total_ms: 1500, ttft_ms: 200 } }],
  [{ id: 1, call_type: 'llm', model: 'm', startTime: iso(0), endTime: iso(1500) }],
  [{ step: 'x', status: 'timeout', timeout_s: 1.5 }],
  [{ metrics: { latency_ms: 1500 } }],
  [{ start_ms: 200, end_ms: 1700 }],
  [{ duration: 7, start: iso(0), end: iso(1500) }],
  [{ created_at: iso(0), completed_at: iso(1500) }],
])('%j lasts 1.5 s', async (row) => {
  expect((await analyzed([{ run_id: 'r', ...row }])).runs.latencyMs.p50).toBe(1500);
});

// Each is 2026-06-13T14:05:09.250Z.
const AT_MS = Date.UTC(2026, 5, 13, 14, 5, 9, 250);
test.each([
  '2026-06-13 14:05:09.250',
  '2026-06-13 14:05:09,250',
  '2026-06-13T19:35:09.25+05:30',
  '2026-06-13T10:05:09.250-0400',
  '2026-06-13 14:05:09.250000+00',
  '2026/06/13 14:05:09.250 UTC',
  '20260613T140509.250Z',
  '13.06.2026 14:05:09,250',
  '6/13/2026 2:05:09.250 PM',
  '13/06/2026 14:05:09.250',
  'Sat, 13 Jun 2026 14:05:09.250 GMT',
  'Jun 13, 2026 @ 14:05:09.250',
  'Sat Jun 13 2026 16:05:09.250 GMT+0200 (Central European Summer Time)',
  AT_MS,
  AT_MS / 1000,
  `${AT_MS}000`,
  `${AT_MS}000000`,
])('the instant %s is read', async (start) => {
  expect((await analyzed([{ run_id: 'r', start, end: AT_MS + 750 }])).runs.latencyMs.p50).toBe(750);
});

test.each([
  ['2026-02-30T10:00:00Z', /not a date/],
  ['search 1', /not a date/],
  [12, /--unit/],
  ['01/02/2026 10:00:00', /--date-order/],
])('the instant %s is refused', async (start, message) => {
  expect(await refusal([call('r', 'x', 5, { start })])).toMatch(message);
});

test('a later date in the file settles whether the day comes first', async () => {
  const rows = [
    { run_id: 'r', start: '01/02/2026 00:00:00', end: '02/02/2026 00:00:00' },
    call('s', 'x', 5, { start: '13/02/2026 00:00:00' }),
  ];
  expect((await analyzed(csv(rows))).runs.latencyMs.p95).toBe(86_400_000);
});

test('epoch nanoseconds keep their microseconds', async () => {
  const { runs } = await analyzed(`{"run_id":"r","start":${T0}000999,"end":${T0 + 1}001999}\n`);
  expect(runs.latencyMs.p50).toBe(1.001);
});

test.each([
  [{ status: 'Timed Out' }, 'timeout'],
  [{ status: 429 }, 'error'],
  [{ status_code: 504 }, 'timeout'],
  [{ status: 200, hits: 0 }, 'miss'],
  [{ success: false }, 'error'],
  [{ ok: true, won: false }, 'miss'],
  [{ ok: true, error: 'boom' }, 'error'],
  [{ error: null, error_code: 0 }, 'ok'],
  [{ error: { message: 'Request timed out' } }, 'timeout'],
  [{ error: 'Connection aborted by peer' }, 'error'],
  [{ results: [] }, 'miss'],
  [{ status: 'aborted', timeout_ms: 100 }, 'timeout'],
])('%j means %s', async (more, status) => {
  expect((await analyzed([call('r', 'x', 100, more)])).typicalRun.attempts[0].status).toBe(status);
});

test('an unknown status word stops the read until it is given a meaning', async () => {
  const rows = [call('r', 'x', 100, { status: 'partial' })];
  expect(await refusal(rows)).toMatch(/ledger:1: .*--status partial=ok/);
  expect((await analyzed(rows, { status: { Partial: 'error' } })).runs.failed).toBe(1);
});

test('a timeout without a latency takes its limit, and another failure is in no percentile', async () => {
  const { step, runs } = await analyzed([
    call('a', 'x', null, { status: 'timeout', timeout_ms: 800 }),
    call('b', 'x', 0, { status: 'error' }),
  ]);
  expect(step('x')).toMatchObject({ calls: 2, failed: 2, latencyMs: { p50: 800 } });
  expect(runs).toMatchObject({ count: 1, failed: 2 });
});

test.each([
  [{ model: 'm' }, 'model'],
  [{ ttft_ms: 5 }, 'model'],
  [{ model: 'm', tool: 't' }, 'tool'],
  [{ kind: 'LLM' }, 'model'],
  [{ kind: 'queue_wait' }, 'queue'],
  [{}, 'tool'],
])('%j is a %s call', async (more, kind) => {
  expect((await analyzed([call('r', 'x', 100, more)])).steps[0].kind).toBe(kind);
});

test('ids that Python wrote as None join nothing', async () => {
  const { chain } = await analyzed('run_id,step,latency_ms,call_id\nr,a,1,None\nr,b,2,None\n');
  expect(chain.calls.p50).toBe(2);
});

test('the report says which column became what, and offers one for the step', async () => {
  const { input } = await analyzed([{ session_id: 's', model: 'm', node: 'draft', elapsed_s: 2 }]);
  expect(input.fields).toContainEqual({ field: 'latency', column: 'elapsed_s', unit: 's' });
  expect(input.notes.join(' ')).toMatch(/session_id is taken as one run.*--field step=node/);
});

test('a misspelt --field is refused with the nearest column', async () => {
  expect(await refusal([call('r', 'x', 1, { prompt_version: 'v1' })], { fields: { step: 'promt_version' } })).toContain(
    '"prompt_version"',
  );
});

test('--step-columns reads a run from each row, with its total if there is one', async () => {
  const stepColumns = ['a_ms', 'b_s'];
  const summed = await analyzed(
    [
      { a_ms: 100, b_s: 2 },
      { a_ms: 50, b_s: null, success: false },
    ],
    { stepColumns },
  );
  expect(summed.runs).toMatchObject({ count: 2, failed: 1, basis: 'sum', latencyMs: { p95: 2100 } });
  expect((await analyzed([{ a_ms: 100, b_s: 2, total_ms: 2500 }], { stepColumns })).timeMs).toMatchObject({
    tool: 2100,
    overhead: 400,
  });
});

test('step names with ids are folded and keep their totals, while models named by date stay apart', async () => {
  const rows = times(50, (i) => [
    call(`r${i}`, `get_order_${100_000 + i}`, 10),
    call(`r${i}`, `gpt-4o-2024-0${1 + (i % 3)}-06`, 20),
  ]);
  const { steps, step, finding } = await analyzed(rows);
  expect([steps.length, step('get_order_{id}').calls]).toEqual([4, 50]);
  expect(finding('high-cardinality').message).toContain('50 names');
});

test('names that differ only in case, or in how accents are stored, are one under the commonest spelling', async () => {
  const { steps } = await analyzed(
    ['CAF\u00c9', 'Caf\u00e9', 'cafe\u0301', 'Caf\u00e9'].map((step) => call('r', step, 1)),
  );
  expect(steps).toMatchObject([{ name: 'Caf\u00e9', calls: 4 }]);
});

test.each([',', ';', '\t'])('attempts as JSON text in a CSV cell make a ladder, with %j between cells', async (gap) => {
  const attempts = JSON.stringify([
    { provider: 'free', latency_ms: 500, status: 'miss' },
    { provider: 'paid', latency_ms: 900, status: 'ok' },
  ]);
  const lines = [
    ['run_id', 'step', 'latency_ms', 'attempts'],
    ['1', 'search', 1400, `"${attempts.replaceAll('"', '""')}"`],
    ['2', 'write', 300, 1],
  ];
  const report = await analyzed(`${lines.map((cells) => cells.join(gap)).join('\n')}\n`);
  expect(report.runs.count).toBe(2);
  expect(report.runs.latencyMs.p99).toBe(1400);
  expect(report.step('search').rungs.map(({ provider, hitRate }) => [provider, hitRate])).toEqual([
    ['free', 0],
    ['paid', 1],
  ]);
});

test('an epoch number in another unit than its column names is refused', async () => {
  expect(await refusal([{ start_s: 1_780_000_000_123_456, latency_ms: 5 }])).toContain(
    'ledger:1: start_s "1780000000123456" is not a date',
  );
});

test('a column that fills two roles is read the same way for both', async () => {
  const options = { unit: 'ms', fields: { latency: 'elapsed', timeout: 'elapsed' } };
  const { steps } = await analyzed('provider,elapsed\np,2s\n', options);
  expect(steps[0].rungs[0]).toMatchObject({ timeoutMs: 2000, latencyMs: { p50: 2000 } });
});
