import { expect, test } from 'vitest';
import { withoutFreeText } from '../../src/ledger/table/free-text.js';
import { analyzed, refusal } from '../support/analyze.js';
import { call, times } from '../support/ledgers.js';

const PRIVATE = [
  'GET https://example.com/find?q=HIDDEN words&page=2',
  'https://me:HIDDEN@example.com/find',
  '/find#HIDDEN',
  'find?q=HIDDEN',
  'search("HIDDEN")',
  "search: 'HIDDEN'",
  "SELECT * FROM t WHERE name = 'HIDDEN'",
  'search {"q": "HIDDEN"}',
  'Incorrect API key provided: sk-HIDDEN',
  'Please write to my doctor about the HIDDEN results of last week',
];

test.each(PRIVATE)('%s reaches no report, in whichever name it stands', async (text) => {
  const more = { provider: text, model: text, flow: text, scope: text, deployment: text, team: text };
  const { report } = await analyzed(
    times(3, (i) => call(`${i} ${text}`, text, 100, more)),
    { by: 'team' },
  );
  expect(JSON.stringify(report)).not.toMatch(/hidden/i);
  expect(report.flows[0].runs.count).toBe(3);
});

test.each(PRIVATE)('%s reaches no error, in whichever value it stands', async (text) => {
  for (const column of ['status', 'latency_ms', 'start', 'cost_usd'])
    expect(await refusal([{ latency_ms: 1, [column]: text }])).not.toContain('HIDDEN');
  expect(await refusal([{ [text]: 1 }])).not.toContain('HIDDEN');
});

test.each([
  'Validate the order and send it',
  'GET /orders/{id}',
  'Is it spam?',
  'claude-3-5@20240620',
  "Ann's task-list",
  'ask-user',
  '検索',
])('%s is a name', (name) => expect(withoutFreeText(name)).toBe(name));

test('addresses that differ only in their query are one step', async () => {
  const { steps } = await analyzed(times(4, (i) => call('r', `GET https://example.com/find?q=${i}`, 100)));
  expect(steps).toMatchObject([{ name: 'GET https://example.com/find', calls: 4 }]);
});

test('the remedy for messages in the status column works', async () => {
  const rows = ['completed', 'The upstream host said no: try later'].map((status, i) => call(i, 'x', 5, { status }));
  expect(await refusal(rows)).toContain('--field error=status');
  expect((await analyzed(rows, { fields: { error: 'status' } })).runs).toMatchObject({ count: 2, failed: 1 });
});
