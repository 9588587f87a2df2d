import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { times } from '../support/ledgers.js';
import { PLAIN_AGENT, simulate } from './simulated-agent.js';
import { analyzed, free, kindsOf, paid, sequence, tried, tuned } from './support.js';

/** The changes that bring the gain. */
const mainOf = ({ changes, safeguards }) => changes.filter((change) => !safeguards.includes(change));
const changesOf = (forecasts) => forecasts.map(mainOf);

// At p95: a free rung that hangs for 8 s, paid, three fetches of 400 ms, and 2 s of writing.
const hanging = times(200, (i) => {
  const search = i % 10 === 0 ? [free(8000, 'error'), paid(500)] : [free(200)];
  return sequence(i, ...search, ['fetch', 400], ['fetch', 400], ['fetch', 400], ['write', 2000]);
});

describe('the search', () => {
  it("ranks changes of configuration by the gain in the run's percentile, apart from those that are not free", async () => {
    const { suggestions, needed, smallestSet } = await tuned(hanging);
    expect(suggestions.map((forecast) => [...mainOf(forecast), forecast.gainMs])).toEqual([
      ['skip search/free', 8000],
      ['timeout search/free 250ms', 7750],
      ['parallel fetch', 800],
    ]);
    expect(changesOf(needed)).toContainEqual(['speedup write 30%']);
    expect(smallestSet).toBeNull();
  });

  it('prefers the cheaper of two single changes that meet the budget', async () => {
    expect(mainOf((await tuned(hanging, { budgetMs: 4000 })).smallestSet)).toEqual(['timeout search/free 250ms']);
  });

  it('takes a second change only where one is not enough', async () => {
    const { smallestSet, suggestions } = await tuned(hanging, { budgetMs: 3000 });
    expect(mainOf(smallestSet).toSorted()).toEqual(['parallel fetch', 'skip search/free']);
    expect(suggestions[0]).toEqual(smallestSet);
  });

  it('says what would be needed where no set is enough', async () => {
    // Configuration gets to 500 + 400 + 2000 ms, so writing must lose 900 ms.
    const { smallestSet, needed } = await tuned(hanging, { budgetMs: 2000 });
    expect(smallestSet).toBeNull();
    expect(needed.map(({ changes, after }) => [changes[0], after.percentileMs])).toEqual([['speedup write 45%', 2000]]);
  });

  it('finds the loosest cap that meets the budget', async () => {
    const loops = times(100, (i) => sequence(i, ...Array(1 + (i % 10)).fill(['turn', 1000, { kind: 'model' }])));
    const { suggestions, needed } = await tuned(loops, { budgetMs: 6500 });
    expect([suggestions, changesOf(needed)]).toEqual([[], [['speedup turn 35%'], ['cap turn 6']]]);
  });

  it('finds a set of many changes, none of which helps alone', async () => {
    const steps = [...'abcdef'];
    const rows = times(120, (i) => {
      const calls = steps.flatMap((step, place) =>
        (i % 12 === place ? [free(9000, 'error'), paid(100)] : [free(100)]).map((row) => row.with(0, step)),
      );
      return sequence(i, ...calls);
    });
    const { smallestSet } = await tuned(rows, { budgetMs: 1000 });
    expect(
      mainOf(smallestSet)
        .map((change) => change.split(/[ /]/)[1])
        .sort(),
    ).toEqual(steps);
  });

  it('drops a change that the others have made needless', async () => {
    // Six ladders hang in turn, and all must be mended. Fetching in parallel helps first, and is not needed in the end.
    const steps = [...'abcdef'];
    const rows = times(120, (i) => {
      const calls = steps.flatMap((step, place) =>
        (i % 12 === place ? [free(9000, 'error'), paid(100)] : [free(100)]).map((row) => row.with(0, step)),
      );
      return sequence(i, ...calls, ['fetch', 2000], ['fetch', 2000]);
    });
    const { smallestSet } = await tuned(rows, { budgetMs: 5000 });
    expect([...new Set(smallestSet.changes.map((change) => change.split(/[ /]/)[1]))].sort()).toEqual(steps);
  });

  it('never offers to buy latency with answers', async () => {
    const rows = times(200, (i) => sequence(i, ...(i % 5 ? [free(100)] : [free(100, 'miss'), paid(1000 + 50 * i)])));
    for (const { after } of (await tuned(rows, { budgetMs: 500 })).suggestions) expect(after.answerRate).toBe(1);
  });

  it('offers a timeout with no fallback where only failures are slow', async () => {
    const rows = times(100, (i) =>
      sequence(i, i % 10 ? ['lookup', 200] : ['lookup', 30_000, { status: 'error' }], ['write', 1]),
    );
    expect((await tuned(rows)).suggestions).toMatchObject([{ changes: ['timeout lookup 300ms'], lostAnswers: 0 }]);
  });

  it('leaves out what would break the promised cost', async () => {
    const design = 'flows: { answer: { budget: 3s, cost: 0.002 } }';
    expect(changesOf((await tuned(hanging, { design })).suggestions).flat()).not.toContain('skip search/free');
  });

  it('gives, for any ledger, only changes that `--try` takes back and agrees with', async () => {
    const attempt = fc.tuple(
      fc.constantFrom('a', 'a/b', 'c, d'),
      fc.integer({ min: 0, max: 3000 }),
      fc.record({
        provider: fc.constantFrom('b', 'x/y', 'a', undefined),
        status: fc.constantFrom('ok', 'ok', 'miss', 'error', 'timeout', 'cancelled'),
        cost_usd: fc.constantFrom(0, 0, 0.01),
      }),
    );
    const runs = fc.array(fc.array(attempt, { minLength: 1, maxLength: 8 }), {
      minLength: 1,
      maxLength: 40,
      size: 'max',
    });
    const property = fc.asyncProperty(runs, async (attempts) => {
      const rows = attempts.flatMap((own, i) => sequence(i, ...own));
      const flow = await tuned(rows, { budgetMs: 4000 });
      JSON.stringify(flow, (_, value) =>
        typeof value === 'number' && !Number.isFinite(value) ? expect.unreachable() : value,
      );
      const versions = flow.ladders.flatMap(({ hurried, patient }) => [hurried, patient]);
      for (const { changes, after } of [...flow.suggestions, ...flow.needed, ...versions]) {
        expect((await tuned(rows, { budgetMs: 4000, changes })).after).toEqual(after);
      }
    });
    await fc.assert(property, { numRuns: 25 });
  });

  it('reports figures of all runs although it searches a sample, and `--try` gives the same', async () => {
    const { rows } = simulate(PLAIN_AGENT, 9000, 3);
    const { suggestions, needed, ladders, before } = await tuned(rows, { budgetMs: 4500 });
    expect(before.latencyMs).toEqual((await analyzed(rows)).runs.latencyMs);
    for (const { changes, after } of [suggestions[0], needed[0], ladders[0].hurried]) {
      expect((await tried(rows, ...changes)).after.latencyMs).toEqual(after.latencyMs);
    }
  });
});

describe('the advice on a ladder', () => {
  const spare = (ms, status) => ['search', ms, { provider: 'on: #call', status, cost_usd: 0 }];
  const rows = times(200, (i) => {
    const quick = [free(i % 20 === 0 ? 3000 : 300)];
    const fallen = [free(300, 'miss'), ...(i % 8 === 1 ? [spare(900, 'ok')] : [spare(900, 'miss'), paid(600)])];
    return sequence(i, ...(i % 4 === 1 ? fallen : quick), ['write', 1000]);
  });

  it('keeps every free rung in the patient version, and at most one under a second in the hurried', async () => {
    const [{ hurried, patient }] = (await tuned(rows, { budgetMs: 2500 })).ladders;
    expect(patient.rungs.map(({ provider, answersCutOff }) => [provider, answersCutOff])).toEqual([
      ['free', 0],
      ['on: #call', 0],
      ['paid', 0],
    ]);
    expect(hurried.rungs).toMatchObject([
      { provider: 'free', timeoutMs: 800, answers: 150, answersCutOff: 10, hitRate: 140 / 190 },
      { provider: 'paid', answersCutOff: 0 },
    ]);
    // The 50 misses and the 10 answers that are cut off go to paid.
    expect(hurried.after).toMatchObject({ costUsd: 0.003, answerRate: 1, verdict: 'within' });
  });

  it('gives the trade from the cheapest ladder to the fastest', async () => {
    const [{ trade }] = (await tuned(rows)).ladders;
    expect(trade[0]).toMatchObject({ version: 'recorded', percentileMs: 2800, costPer1000RunsUsd: 1.25 });
    expect(trade.at(-1)).toMatchObject({ label: 'paid', percentileMs: 1600, costPer1000RunsUsd: 10 });
  });

  it('is YAML that a design file takes', async () => {
    const [{ yaml }] = (await tuned(rows)).ladders;
    expect(parse(yaml).ladders['search-patient'].rungs[1]).toMatchObject({ provider: 'on: #call', hitRate: 0.5 });
    const design = `flows:\n  answer: { budget: 9s, steps: [{ tool: search, ladder: search-hurried }] }\n${yaml}`;
    expect((await analyzed(rows, { design })).name).toBe('answer');
  });

  const designWith = (lineItem) => `
flows: { answer: { budget: 2500ms, steps: [{ tool: search, budget: ${lineItem}, ladder: web }] } }
ladders: { web: { rungs: [{ provider: free }, { provider: exa }, { provider: paid }] } }`;

  it("fills the design's line item, and leaves out a rung that was never seen", async () => {
    const flow = await tuned(rows, { design: designWith('1500ms') });
    expect(flow.ladders[0].hurried).toMatchObject({
      worstCaseMs: 1500,
      rungs: [{ timeoutMs: 800 }, { timeoutMs: 700 }],
    });
    expect(kindsOf(flow)).toEqual(['unseen-rung']);
  });

  it('says so rather than lose answers to a line item that is too small', async () => {
    const { hurried } = (await tuned(rows, { design: designWith('400ms') })).ladders[0];
    expect([hurried.lostAnswers, kindsOf(hurried).at(-1)]).toEqual([0, 'line-item']);
  });

  it('never goes past a timeout that the ledger was recorded under', async () => {
    const capped = times(100, (i) => sequence(i, ...(i % 2 ? [free(380)] : [free(400, 'timeout'), paid(500)])));
    const [{ patient }] = (await tuned(capped)).ladders;
    expect([patient.rungs[0].timeoutMs, kindsOf(patient)]).toEqual([400, ['timed-out']]);
  });
});
