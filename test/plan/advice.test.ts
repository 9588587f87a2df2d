import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plan } from '../../src/api/plan.js';

const latency = fc
  .tuple(fc.integer({ min: 50, max: 1500 }), fc.integer({ min: 11, max: 30 }))
  .map(([ms, tenths]) => ({ p50: `${ms}ms`, p95: `${Math.round((ms * tenths) / 10)}ms` }));
const planOf = (budgetMs, steps, ladders) =>
  plan({ design: { flows: { f: { budget: `${budgetMs}ms`, steps } }, ladders } });

test('each way out of a random infeasible design fits once it is applied', async () => {
  let applied = 0;
  await fc.assert(
    fc.asyncProperty(
      latency,
      fc.integer({ min: 3, max: 12 }),
      fc.integer({ min: 100, max: 600 }),
      async (ms, calls, tokens) => {
        const search = { tool: 'search', ...ms };
        const write = {
          model: 'write',
          ttft: '300ms',
          outputTokens: { p50: tokens, p95: 2 * tokens },
          tokensPerSecond: 100,
        };
        const loop = { ...search, times: calls };
        const budgetMs = Math.round(0.8 * (await planOf(1e6, [loop, write])).flows[0].neededMs);
        const { count, parallelWidth, maxOutputTokens } = (await planOf(budgetMs, [loop, write])).flows[0].waysOut;
        const designs = [
          count > 0 && [{ ...search, times: count }, write],
          parallelWidth && [
            { times: Math.ceil(calls / parallelWidth), parallel: Array(parallelWidth).fill(search) },
            write,
          ],
          maxOutputTokens && [loop, { ...write, outputTokens: maxOutputTokens }],
        ];
        for (const steps of designs.filter(Boolean)) {
          applied++;
          expect((await planOf(budgetMs, steps)).flows[0].verdict).not.toBe('infeasible');
        }
      },
    ),
    { numRuns: 8 },
  );
  expect(applied).toBeGreaterThan(8);
});

test('timeouts that are said to fit a random ladder keep each p95, and leave no finding on the ladder', async () => {
  let applied = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(latency, fc.nat(1)), { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 2000, max: 20_000 }),
      async (figures, budgetMs) => {
        const rungs = figures.map(([ms, retries], i) => ({
          provider: `p${i}`,
          ...ms,
          retries,
          hitRate: 0.8,
          backoff: '50ms',
        }));
        const steps = [{ tool: 'search', ladder: 'l' }];
        const { advice } = (await planOf(budgetMs, steps, { l: { rungs } })).flows[0].steps[0].ladder;
        for (const [i, { p95 }] of rungs.entries())
          expect(advice.timeoutsMs[i]).toBeGreaterThanOrEqual(Number.parseInt(p95, 10));
        if (!advice.fits) return;
        applied++;
        const timed = rungs.map((rung, i) => ({
          ...rung,
          timeout: `${advice.timeoutsMs[i]}ms`,
          ...(advice.dropsRetries && { retries: 0 }),
        }));
        const { findings } = await planOf(budgetMs, steps, { l: { rungs: timed } });
        expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
      },
    ),
    { numRuns: 12 },
  );
  expect(applied).toBeGreaterThan(4);
});
