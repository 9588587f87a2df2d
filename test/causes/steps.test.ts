import { join } from 'node:path';
import { expect, test } from 'vitest';
import { measureSteps } from '../../src/analysis/steps.js';
import { loadFlows } from '../../src/api/load-flows.js';
import { folderWith } from '../support/cli.js';
import { jsonl, span, times } from '../support/ledgers.js';

test('a step is measured with its retries, waits, spend and attempts by ending', async () => {
  const free = { provider: 'free', cost_usd: 0.001 };
  const rows = times(4, (i) =>
    i === 0
      ? [
          span('r0', 'search', 0, 500, { ...free, status: 'timeout' }),
          span('r0', 'search', 700, 1200, { ...free, status: 'timeout' }),
          span('r0', 'search', 1230, 1530, { provider: 'paid', cost_usd: 0.015 }),
        ]
      : span(`r${i}`, 'search', 0, 100 * i, free),
  );
  const { flows } = await loadFlows([join(folderWith({ 'l.jsonl': jsonl(rows) }), 'l.jsonl')], {}, null);
  const [step] = measureSteps(flows[0]);
  expect(step).toMatchObject({ calls: 4, costUsd: 0.005, handOverMs: 30 });
  expect(step.rungs).toMatchObject([
    { provider: 'free', attempts: 5, visits: 4, retries: 1, backoffMs: 200, ceilingMs: 500 },
    { provider: 'paid', attempts: 1, visits: 1, retries: 0, backoffMs: null, ceilingMs: Infinity },
  ]);
  const { allMs, answersMs } = step.rungs[0].attemptTimes();
  expect([...allMs.toSorted()]).toEqual([100, 200, 300, 500, 500]);
  expect([...answersMs.toSorted()]).toEqual([100, 200, 300]);
});
