import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { plan } from '../../src/api/plan.js';
import { tune } from '../../src/api/tune.js';
import { analyzed } from '../support/analyze.js';
import { call, naivePercentile, span, times } from '../support/ledgers.js';
import { runAgent, withChanges } from './changeable-agent.js';

const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === 'error');
const between = (min, max) => fc.integer({ min, max });
const share = (...shares) => fc.constantFrom(...shares);

const agents = fc
  .record({
    freeMs: between(150, 600),
    freeHangs: share(0, 0.04, 0.1),
    hitRate: share(0.5, 0.8),
    paidTimeoutMs: fc.option(between(2000, 5000), { nil: undefined, freq: 2 }),
    fetches: fc.tuple(between(1, 2), between(2, 6)),
    fetchHangs: share(0, 0, 0.03),
    writeMs: between(400, 1500),
    writeHangs: share(0, 0, 0.08),
    writeErrors: share(0, 0, 0, 0.12),
  })
  .map(({ freeMs, freeHangs, hitRate, paidTimeoutMs, fetches, fetchHangs, writeMs, writeHangs, writeErrors }) => [
    {
      name: 'search',
      kind: 'tool',
      calls: [1, 1],
      rungs: [
        { provider: 'free', ms: freeMs, hangRate: freeHangs, hitRate },
        { provider: 'paid', ms: 500, timeoutMs: paidTimeoutMs },
      ],
    },
    { name: 'fetch', kind: 'tool', calls: fetches, rungs: [{ provider: 'web', ms: 300, hangRate: fetchHangs }] },
    {
      name: 'write',
      kind: 'model',
      calls: [1, 1],
      rungs: [{ provider: 'large', ms: writeMs, hangRate: writeHangs, errorRate: writeErrors }],
    },
  ]);

test('every fix that is printed does what it says when the agent is run with it, and raises no new error', async () => {
  const fixed = new Set();
  await fc.assert(
    fc.asyncProperty(agents, share(60, 75, 90), between(1, 1000), async (agent, percentInTime, seed) => {
      const before = runAgent(agent, 1500, seed);
      const options = { design: false, budgetMs: naivePercentile(before.latenciesMs, percentInTime) };
      const errors = errorsOf(await analyze([{ records: before.rows }], options));
      for (const { id, changes, forecast, fix } of errors.filter((finding) => finding.changes)) {
        fixed.add(id);
        const after = runAgent(withChanges(agent, changes), 4000, seed + 1);
        // A p95 may stand at a cliff, where it jumps, so the forecast is held to the share of runs that it has above it.
        const isAbove = (ms) => after.latenciesMs.filter((one) => one > ms).length / after.latenciesMs.length;
        expect(isAbove(1.05 * forecast.percentileMs), fix).toBeLessThan(0.065);
        expect(isAbove(0.95 * forecast.percentileMs), fix).toBeGreaterThan(0.035);
        if (id === 'over-budget' || id === 'infeasible-chain')
          expect(forecast.percentileMs, fix).toBeLessThanOrEqual(options.budgetMs);
        if (!/loses|cuts/.test(fix)) expect(after.answerRate, fix).toBeGreaterThan(before.answerRate - 0.01);
        // A fix may just meet the budget, and chance alone would then miss it every other time.
        const again = errorsOf(
          await analyze([{ records: after.rows }], { ...options, budgetMs: 1.1 * options.budgetMs }),
        );
        const allowed = errors.map((error) => error.id).filter((other) => other !== id);
        expect(
          again.map((error) => error.id).filter((other) => !allowed.includes(other)),
          fix,
        ).toEqual([]);
      }
    }),
    { numRuns: 25, endOnFailure: true },
  );
  expect([...fixed]).toEqual(expect.arrayContaining(['over-budget', 'rung-without-timeout', 'failed-runs']));
}, 180_000);

describe('a fix', () => {
  const hanging = (kind) =>
    runAgent([{ name: 'x', kind, calls: [1, 1], rungs: [{ provider: 'a', ms: 300, hangRate: 0.1 }] }], 1000, 1).rows;

  test('that repeats a tool names side effects, unless the design says that it is repeatable', async () => {
    const fixOf = async (kind, more = '') =>
      (
        await analyzed(
          hanging(kind),
          {},
          { 'budget.yaml': `flows: { f: { budget: 2s, steps: [{ ${kind}: x${more} }] } }` },
        )
      ).finding('over-budget').fix;
    expect(await fixOf('tool')).toMatch(/"(retry|hedge) x.*side effects/);
    expect(await fixOf('tool', ', repeatable: true')).not.toContain('side effects');
    expect(await fixOf('model')).not.toContain('side effects');
  });

  test('has the same changes and forecast in every command, and tune gives that forecast back', async () => {
    const [ledger, options] = [[{ records: hanging('model') }], { design: false, budgetMs: 2000 }];
    const reports = [await analyze(ledger, options), await plan({ ...options, ledger }), await tune(ledger, options)];
    const [{ changes, forecast }, ...others] = reports.map((report) => errorsOf(report)[0]);
    expect(others).toMatchObject([
      { changes, forecast },
      { changes, forecast },
    ]);
    expect((await tune(ledger, { ...options, changes })).flows[0].after.percentileMs).toBe(forecast.percentileMs);
  });

  test('caps a loop where the replay fits, with the time between calls, and says what that cuts short', async () => {
    // Each turn takes 700 ms and then waits 200 ms, so five turns fit 5 s where the medians alone would allow seven.
    const rows = times(20, (i) =>
      times(14, (k) => span(`r${i}`, 'turn', 60_000 * i + 900 * k, 60_000 * i + 900 * k + 700, { kind: 'model' })),
    );
    const { changes, fix } = (await analyzed(rows, { budgetMs: 5000 })).finding('infeasible-chain');
    expect(changes).toEqual(['cap turn 5']);
    expect(fix).toContain('cuts 20 runs short');
  });

  test('asks for shorter answers where long answers are the cause', async () => {
    const rows = times(400, (i) => {
      const output_tokens = i % 10 === 0 ? 1500 + i : 80 + (i % 50);
      return call(`r${i}`, 'write', 200 + 2 * output_tokens, {
        kind: 'model',
        model: 'm',
        input_tokens: 500,
        output_tokens,
      });
    });
    expect((await analyzed(rows, { budgetMs: 2500 })).finding('over-budget').changes).toEqual([
      expect.stringMatching(/^shorten write/),
    ]);
  });

  test('retries no run that a deadline of its own cut off', async () => {
    const rows = times(100, (i) => [
      span(`r${i}`, 'plan', 60_000 * i, 60_000 * i + 100 + 7 * i, { kind: 'model' }),
      span(`r${i}`, 'write', 60_000 * i + 100 + 7 * i, 60_000 * i + (i % 3 ? 850 : 900), {
        kind: 'model',
        status: i % 3 ? 'ok' : 'timeout',
      }),
    ]);
    const { changes, message, fix } = (await analyzed(rows, { budgetMs: 5000 })).finding('failed-runs');
    expect([changes, `${message} ${fix}`]).toEqual([undefined, expect.stringMatching(/900ms.*deadline/)]);
  });

  test('promises a time that would be kept', async () => {
    expect((await analyzed([call('r', 'x', 9844)], { budgetMs: 1000 })).finding('infeasible-chain').fix).toContain(
      'promise 9.85s',
    );
  });
});

test('a near miss shows in both figures', async () => {
  expect((await analyzed([call('r', 'x', 1998)], { budgetMs: 1997 })).finding('over-budget').message).toContain(
    '1998ms against a budget of 1997ms',
  );
});

test.each([
  [19, []],
  [21, ['small']],
])('a step with %i of 1,000 ms gets these warnings from a line item that nobody set: %j', async (ms, steps) => {
  const rows = times(20, (i) => [call(`r${i}`, 'small', ms), call(`r${i}`, 'large', 1000 - ms)]);
  const { report } = await analyzed(
    rows,
    {},
    { 'budget.yaml': 'flows: { f: { budget: 1005ms, steps: [{ tool: small }, { tool: large, budget: 1s }] } }' },
  );
  expect(report.findings.filter(({ id }) => id === 'step-over-line-item').map(({ step }) => step)).toEqual(steps);
});

test.each([
  ['error', 5000, 100],
  ['warning', 800, 100],
  ['warning', 5000, 950],
])(
  'a ladder over a derived line item, in runs that miss their budget, is an %s with a timeout of %i and a fallback of %i ms',
  async (severity, timeout_ms, fallbackMs) => {
    // One run in ten takes 3 s in its fallback, and the line item is the whole budget of 1 s.
    const rows = times(100, (i) => [
      call(`r${i}`, 'x', 60, { provider: 'a', status: 'miss', timeout_ms }),
      call(`r${i}`, 'x', i % 10 ? fallbackMs : 3000, { provider: 'b', timeout_ms: 2200 }),
    ]);
    expect((await analyzed(rows, { budgetMs: 1000 })).finding('ladder-over-budget').severity).toBe(severity);
  },
);
