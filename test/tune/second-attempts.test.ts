import { describe, expect, it } from 'vitest';
import { times } from '../support/ledgers.js';
import { free, kindsOf, modelCall, paid, sequence, tried, tuned, tuneReport } from './support.js';

const p95 = async (rows, ...changes) => (await tried(rows, ...changes)).after.latencyMs.p95;

/** A tool of 100 ms that takes 9 s in the runs that `hangs` picks. */
const lookups = (hangs) => times(200, (i) => sequence(i, ['lookup', hangs(i) ? 9000 : 100, { cost_usd: 0.01 }]));
const scattered = lookups((i) => i % 10 === 5);

describe('a hedge', () => {
  it('answers after its delay and a usual attempt, and both attempts are billed', async () => {
    const { after, lostAnswers } = await tried(scattered, 'hedge lookup 300ms');
    expect([after.latencyMs.p95, after.costUsd, lostAnswers]).toEqual([400, 0.011, 0]);
  });

  it('does not help while the provider is down', async () => {
    expect(
      await p95(
        lookups((i) => i >= 50 && i < 70),
        'hedge lookup 300ms',
      ),
    ).toBe(9000);
  });

  it('starts only while no token has come, and then writes the same answer', async () => {
    // The stalled runs write 500 tokens, and their neighbours 100 to 180.
    const rows = times(200, (i) =>
      sequence(
        i,
        i % 10 === 5 ? modelCall('write', 1000, 500, { waitMs: 9000 }) : modelCall('write', 1000, 100 + 10 * (i % 9)),
      ),
    );
    const { after } = await tried(rows, 'hedge write 1s');
    expect(after.ttftMs).toEqual({ p50: 300, p95: 1300, p99: 1300 });
    expect(after.latencyMs.p95).toBeCloseTo(1300 + 5000, 0);
  });

  it('is no cure for long answers', async () => {
    const rows = times(200, (i) =>
      sequence(i, modelCall('write', 1000, i % 10 ? 100 + i : 2000, { isStreaming: false })),
    );
    expect(await p95(rows, 'hedge write 4s')).toBe(300 + 20_000);
    expect((await tuned(rows, { budgetMs: 10_000 })).suggestions).toEqual([]);
  });

  it('is not advised where it would repeat a large share of the calls', async () => {
    const rows = times(400, (i) => sequence(i, modelCall('write', 1000, 100, { waitMs: 100 * 2 ** ((i * 7) % 8) })));
    expect((await tuned(rows, { budgetMs: 2000 })).suggestions).toEqual([]);
  });

  it('moves with a new delay where the ledger was recorded under another', async () => {
    const rows = times(100, (i) => {
      const row = { run_id: `r${i}`, step: 'lookup', call_id: 'c', start_ms: 0, latency_ms: 100 };
      return i % 10
        ? [row]
        : [
            { ...row, latency_ms: 2100, status: 'cancelled' },
            { ...row, start_ms: 2000 },
          ];
    });
    expect([await p95(rows, 'hedge lookup 500ms'), await p95(rows, 'hedge lookup 3s')]).toEqual([600, 3100]);
  });
});

describe('a retry', () => {
  it("follows a timeout after the design's backoff", async () => {
    const design = 'flows: { answer: { steps: [{ tool: lookup, backoff: 50ms }] } }';
    const { after } = await tuned(scattered, { design, changes: ['timeout lookup 300ms', 'retry lookup 1'] });
    expect([after.latencyMs.p95, after.answerRate]).toEqual([300 + 50 + 100, 1]);
  });

  it('follows a first-token timeout, which lets a stream that has begun run on', async () => {
    const rows = times(200, (i) => sequence(i, modelCall('write', 1000, 500, { waitMs: i % 10 === 5 ? 9000 : 200 })));
    const { after } = await tried(rows, 'first-token write 1s', 'retry write 1');
    expect([after.latencyMs.p50, after.latencyMs.p95, after.ttftMs.p95]).toEqual([5300, 6300, 1300]);
  });

  it.each([
    ['a rate limit', { status: 429 }, 2000 + 100],
    ['an error without a reason', { status: 'error' }, 2000 + 100],
    ['an error with a reason', { status: 503 }, 200 + 100],
  ])('after %s comes when it may', async (_, failure, ms) => {
    const rows = times(100, (i) => sequence(i, ...(i % 10 ? [] : [['ask', 2000, failure]]), ['ask', 100]));
    expect(await p95(rows, 'timeout ask 200ms')).toBe(ms);
  });

  it('is taken away by retry 0, and the call falls through', async () => {
    const rows = times(100, (i) =>
      sequence(
        i,
        ...(i % 10 ? [] : [free(1000, 'timeout')]),
        ...(i % 20 ? [free(100)] : [free(1000, 'timeout'), paid(300)]),
      ),
    );
    expect((await tried(rows, 'retry search/free 0')).after.latencyMs.p99).toBe(1300);
  });

  const failing = times(200, (i) =>
    i % 10 === 5 ? sequence(i, ['ask', 50, { status: 503 }]) : sequence(i, ['ask', 100], ['write', 1000]),
  );

  it('mends a failed run, which then goes on as the others did', async () => {
    const { flows, findings } = await tuneReport(failing, { budgetMs: 2000, changes: ['retry ask 1'] });
    expect([flows[0].tried.runsMended, flows[0].after.latencyMs.p99, findings]).toEqual([20, 50 + 100 + 1000, []]);
    expect((await tuned(failing, { budgetMs: 2000 })).smallestSet.changes).toEqual(['retry ask 3']);
  });

  it('mends no run that met its deadline', async () => {
    const design = 'flows: { answer: { budget: 2s, deadline: 50ms } }';
    expect((await tuned(failing, { design, changes: ['retry ask 1'] })).tried.runsMended).toBe(0);
  });
});

describe('advice to repeat a tool', () => {
  it('speaks of side effects, unless the design marks the tool repeatable', async () => {
    const kindsWith = async (keys) =>
      kindsOf(
        (await tuned(scattered, { design: `flows: { answer: { budget: 1s, steps: [{ tool: lookup${keys} }] } }` }))
          .smallestSet,
      );
    expect(await kindsWith('')).toContain('side-effects');
    expect(await kindsWith(', repeatable: true')).not.toContain('side-effects');
  });

  it('is not given on the strength of one run', async () => {
    const rows = sequence(0, ...times(40, (i) => [['shell', i % 10 ? 100 : 90_000], 2000]).flat(0));
    expect((await tuned(rows, { budgetMs: 60_000 })).suggestions).toEqual([]);
  });
});
