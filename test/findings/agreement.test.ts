import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { plan } from '../../src/api/plan.js';
import { tune } from '../../src/api/tune.js';
import { folderWith } from '../support/cli.js';
import { call, jsonl, naivePercentile, span, times } from '../support/ledgers.js';

/** The latency check of `analyze`, `plan --ledger` and `tune` on one ledger. */
async function latencyChecks(rows, options) {
  const ledger = [join(folderWith({ 'l.jsonl': jsonl(rows) }), 'l.jsonl')];
  const settings = { design: false, ...options };
  const reports = [await analyze(ledger, settings), await plan({ ...settings, ledger }), await tune(ledger, settings)];
  return { reports, checks: reports.map(({ checks }) => checks.find(({ promise }) => promise === 'latency')) };
}

const someRuns = fc.array(
  fc.record({
    callsMs: fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1, maxLength: 3 }),
    status: fc.oneof({ arbitrary: fc.constant('ok'), weight: 30 }, { arbitrary: fc.constant('error'), weight: 1 }),
  }),
  { minLength: 1, maxLength: 150, size: 'max' },
);

test('analyze, plan --ledger and tune give one verdict and one figure for one ledger', async () => {
  const verdicts = new Set();
  const promises = fc.record({
    budgetMs: fc.integer({ min: 900, max: 3000 }),
    percentile: fc.constantFrom(50, 90, 95),
  });
  await fc.assert(
    fc.asyncProperty(someRuns, promises, fc.boolean(), async (runs, promised, isTimed) => {
      const rows = runs.flatMap(({ callsMs, status }, i) => {
        let nowMs = 60_000 * i;
        return callsMs.map((ms, k) => {
          const more = k === callsMs.length - 1 ? { status } : {};
          nowMs += ms;
          return isTimed ? span(`r${i}`, `s${k}`, nowMs - ms, nowMs, more) : call(`r${i}`, `s${k}`, ms, more);
        });
      });
      const { checks } = await latencyChecks(rows, promised);
      expect(checks).toEqual([checks[0], checks[0], checks[0]]);
      const isOver = (some) =>
        naivePercentile(
          some.map(({ callsMs }) => callsMs.reduce((a, b) => a + b)),
          promised.percentile,
        ) > promised.budgetMs;
      expect(checks[0].verdict === 'over').toBe(isOver(runs) || isOver(runs.filter(({ status }) => status === 'ok')));
      verdicts.add(checks[0].verdict);
    }),
    { numRuns: 40 },
  );
  expect(verdicts).toEqual(new Set(['within', 'unproven', 'over']));
}, 60_000);

test('ten runs prove nothing in any command', async () => {
  const { reports } = await latencyChecks(
    times(10, (i) => call(`r${i}`, 'x', 100)),
    { budgetMs: 1000 },
  );
  expect(reports.map(({ flows: [flow] }) => flow.verdict ?? flow.before.verdict)).toEqual(Array(3).fill('unproven'));
});
