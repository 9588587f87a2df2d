import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { call, span, times } from '../support/ledgers.js';
import { PLAIN_AGENT, simulate } from './simulated-agent.js';
import { analyzed, free, kindsOf, paid, sequence, tried, tuned } from './support.js';

const p50 = async (rows, ...changes) => (await tried(rows, ...changes)).after.latencyMs.p50;

describe('replaying no change', () => {
  const attempt = fc.record({
    step: fc.constantFrom('a', 'b', 'c'),
    provider: fc.constantFrom('x', 'y', 'z'),
    status: fc.constantFrom('ok', 'ok', 'ok', 'miss', 'error', 'timeout', 'cancelled'),
    latency_ms: fc.integer({ min: 0, max: 900 }),
    cost_usd: fc.constantFrom(0, 0.002),
    shiftMs: fc.integer({ min: -600, max: 60 }),
  });
  const timed = (attempts, shift) => {
    let nowMs = 10_000;
    return attempts.map(({ shiftMs, ...row }) => {
      const start_ms = nowMs + shift(shiftMs);
      nowMs = start_ms + row.latency_ms;
      return { ...row, start_ms };
    });
  };
  const shapes = {
    'one after another': (attempts) => timed(attempts, (ms) => Math.abs(ms)),
    overlapping: (attempts) => timed(attempts, (ms) => ms),
    hedged: (attempts) => timed(attempts, (ms) => ms).map((row) => ({ ...row, call_id: row.step })),
    untimed: (attempts) => attempts,
    'untimed, in a shorter record': (attempts) => [...attempts, { kind: 'run', step: 'run', latency_ms: 1000 }],
    'in a longer record': (attempts) => [
      ...timed(attempts, (ms) => ms),
      { kind: 'run', step: 'run', start_ms: 1, latency_ms: 30_000, cost_usd: 1 },
    ],
    'held in attempts[]': (attempts) => [
      { step: 'a', latency_ms: 2000, attempts: attempts.map(({ step, ...rest }) => rest) },
    ],
  };

  it.each(Object.keys(shapes))('gives back the figures of analyze for calls %s', async (shape) => {
    const runs = fc.array(fc.array(attempt, { minLength: 1, maxLength: 7 }), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(runs, async (attempts) => {
      const rows = attempts.flatMap((own, i) => shapes[shape](own).map((row) => ({ ...row, run_id: `r${i}` })));
      const { runs: measured, steps, verdict } = await analyzed(rows, { budgetMs: 2000 });
      fc.pre(measured.count > 0 && steps.length > 0);
      // These send every call through the ladder's walk and every run through the schedule, and alter none.
      const changes = steps.flatMap(({ name }) => [`speedup ${name} 0%`, `cap ${name} 99`]);
      const { before, after } = await tuned(rows, { changes, budgetMs: 2000 });
      const { latencyMs, intervalsMs, costUsd } = measured;
      expect(before).toMatchObject({ latencyMs, intervalsMs, costUsd, verdict });
      expect(after).toEqual(before);
    });
    await fc.assert(property, { numRuns: 60 });
  });
});

describe('a ladder', () => {
  // Six runs in ten are answered by the free rung, two fall through, and in two it is slow to answer.
  const rows = times(100, (i) => {
    const search = [[free(200)], [free(300, 'miss'), paid(500)], [free(5000)]][[0, 0, 0, 1, 2][i % 5]];
    return sequence(i, ['plan', 1000], 50, ...search, 50, ['write', 2000]);
  });

  it('sends the answers that a timeout cuts off to the next rung, and pays for them', async () => {
    const { after, lostAnswers, gainMs } = await tried(rows, 'timeout search/free 800ms');
    expect(after).toMatchObject({ latencyMs: { p50: 3300, p95: 4400 }, costUsd: 0.004, answerRate: 1 });
    expect([lostAnswers, gainMs]).toEqual([0, 8100 - 4400]);
  });

  it('lets an answer at exactly the timeout through', async () => {
    expect((await tried(rows, 'timeout search/free 5s')).after.costUsd).toBe(0.002);
  });

  it.each(['skip search/free', 'order search paid,free', 'order search paid'])(
    'goes straight to paid under %s',
    async (change) => {
      const forecast = await tried(rows, change);
      expect(forecast.after).toMatchObject({ latencyMs: { p50: 3600, p99: 3600 }, costUsd: 0.01 });
      expect(kindsOf(forecast)).toEqual(['biased-sample', 'small-sample']);
    },
  );

  it.each(['skip search/paid', 'timeout search/paid 100ms'])('shows the answers that %s loses', async (change) => {
    const { after, lostAnswers, runsLosingAnswers } = await tried(rows, change);
    expect([after.answerRate, lostAnswers, runsLosingAnswers]).toEqual([280 / 300, 20, 20]);
  });

  it('keeps what a call recorded on a rung, wherever the rung moves', async () => {
    const fellThrough = times(10, (i) => sequence(i, free(100, 'miss'), paid(i === 0 ? 700 : 9000)));
    const { after, lostAnswers } = await tried(fellThrough, 'order search paid,free', 'timeout search/paid 1s');
    expect([after.latencyMs.p50, lostAnswers]).toEqual([1000 + 100, 9]);
  });

  it('never takes a timed-out attempt to answer, under a longer timeout or a speed-up', async () => {
    const capped = times(50, (i) => sequence(i, free(400, 'timeout'), paid(500)));
    const longer = await tried(capped, 'timeout search/free 2s');
    expect([longer.after.latencyMs.p50, longer.after.costUsd, kindsOf(longer)]).toEqual([2500, 0.01, ['timed-out']]);
    expect(await p50(capped, 'speedup search 50%')).toBe(400 + 250);
    expect(kindsOf(await tried(capped, 'timeout search/free 400ms'))).toEqual([]);
  });

  it('retries a new timeout where the ledger shows that timeouts are retried', async () => {
    const retried = times(200, (i) =>
      i < 2 ? sequence(i, free(9000, 'timeout'), 40, free(100)) : sequence(i, free(i % 40 ? 100 : 5000)),
    );
    const forecast = await tried(retried, 'timeout search/free 1s');
    expect(forecast.after.latencyMs.p99).toBe(1000 + 40 + 100);
    expect(kindsOf(forecast)).toContain('retries');
  });

  it('works on attempts held in a row, and keeps the time around them', async () => {
    const attempts = [
      { provider: 'free', latency_ms: 3000, status: 'miss' },
      { provider: 'paid', latency_ms: 500, status: 'ok' },
    ];
    expect(await p50([call('r', 'search', 3600, { attempts })], 'timeout search/free 1s')).toBe(1600);
  });

  it('gives figures for single calls where rows have no run id', async () => {
    const loose = rows.filter(({ step }) => step === 'search').map(({ run_id, start_ms, ...row }) => row);
    const { before, after, tried: forecast, runs } = await tuned(loose, { changes: ['timeout search/free 800ms'] });
    expect([runs, before.latencyMs, after.latencyMs, after.costUsd]).toEqual([null, null, null, null]);
    expect(forecast.steps).toMatchObject([{ beforeMs: { p95: 5000 }, afterMs: { p95: 1300 } }]);
  });
});

describe('a run', () => {
  const fetches = sequence(0, ['plan', 100], 10, ['fetch', 300], 5, ['fetch', 700], 5, ['fetch', 200], 20, [
    'write',
    1000,
  ]);

  it('makes back-to-back calls at once, and says what that rests on', async () => {
    const forecast = await tried(fetches, 'parallel fetch');
    expect([forecast.after.latencyMs.p50, kindsOf(forecast)]).toEqual([
      // The 5 ms of work before the second fetch are still done.
      100 + 10 + 5 + 700 + 20 + 1000,
      ['independent-calls'],
    ]);
  });

  it('does not join calls that have another step, or a long pause, between them', async () => {
    const apart = sequence(0, ['fetch', 300], ['think', 100], ['fetch', 300], 5000, ['fetch', 300]);
    const forecast = await tried(apart, 'parallel fetch');
    expect([forecast.gainMs, kindsOf(forecast)]).toEqual([0, ['no-effect']]);
  });

  it('drops the calls past a cap, with their gaps, and counts them', async () => {
    const forecast = await tried(fetches, 'cap fetch 1');
    expect(forecast).toMatchObject({ after: { latencyMs: { p50: 1430 } }, droppedCalls: 2, runsCutShort: 1 });
    expect(await p50(fetches, 'cap fetch 2', 'parallel fetch', 'speedup write 30%')).toBe(
      100 + 10 + 5 + 700 + 20 + 700,
    );
  });

  it('waits for the other branch once the longest is made faster', async () => {
    const rows = [span('r', 'a', 0, 1000), span('r', 'b', 0, 800), span('r', 'write', 1050, 2050)];
    expect([await p50(rows, 'speedup a 50%'), await p50(rows, 'speedup b 50%')]).toEqual([1850, 2050]);
  });

  it('does not make a call wait for a branch that other runs show it to overlap', async () => {
    const run = (i, sideMs) => [
      span(`r${i}`, 'first', 0, 1000),
      span(`r${i}`, 'side', 0, sideMs),
      span(`r${i}`, 'second', 1000, 3000),
    ];
    const rows = times(10, (i) => run(i, i < 2 ? 1500 : 900));
    expect((await tried(rows, 'speedup first 50%')).after.latencyMs).toEqual({ p50: 2500, p95: 2500, p99: 2500 });
  });

  it("keeps the time that a run's record has beyond its calls", async () => {
    const rows = [span('r', 'run', 0, 5000, { kind: 'run' }), span('r', 'write', 1001, 3001)];
    expect(await p50(rows, 'speedup write 50%')).toBe(4000);
  });

  it('changes each flow that has the step, and no other', async () => {
    const rows = [call('r1', 'a', 1000, { flow: 'one' }), call('r2', 'b', 1000, { flow: 'two' })];
    expect((await tuned(rows, { changes: ['speedup b 10%'] })).after).toBeNull();
    expect(await p50(rows, 'speedup a 10%')).toBe(900);
  });
});

describe('a forecast, against a true re-run', () => {
  const agents = {
    plain: PLAIN_AGENT,
    'with branches and loops': { ...PLAIN_AGENT, hasBranch: true, searches: [1, 3], fetches: [1, 5] },
    'whose steps are slow together': { ...PLAIN_AGENT, together: 0.4, searches: [3, 3] },
  };
  const changes = [
    [['skip search/free'], { order: ['paid'] }],
    [['timeout search/free 600ms', 'parallel fetch'], { timeoutsMs: { free: 600 }, isParallel: true }],
  ];

  it.each(Object.keys(agents))('is within a twentieth for an agent %s', async (name) => {
    const { rows } = simulate(agents[name], 4000, 1);
    for (const [texts, config] of changes) {
      const truth = simulate(agents[name], 30_000, 2, config, false);
      const { after } = await tried(rows, ...texts);
      expect(Math.abs(after.latencyMs.p95 / truth.p95 - 1)).toBeLessThan(0.05);
      expect(Math.abs(after.costUsd / truth.costUsd - 1)).toBeLessThan(0.05);
    }
  });
});
