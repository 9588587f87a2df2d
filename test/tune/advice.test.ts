import { describe, expect, it } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { readDuration } from '../../src/core/duration.js';
import { span, times } from '../support/ledgers.js';
import { PLAIN_AGENT, randomSource, simulate } from './simulated-agent.js';
import { MODEL_AGENT, simulateModels } from './simulated-model-agent.js';
import { free, modelCall, paid, sequence, tried, tuned, tuneReport } from './support.js';

/** Configures either simulated agent as a user would who follows the advice. */
function configOf(changes) {
  const config = { timeoutsMs: {}, reply: {}, lookup: {} };
  for (const [verb, target, amount = ''] of changes.map((change) => change.split(' '))) {
    const [step, provider] = target.split('/');
    const key = { timeout: 'timeoutMs', 'first-token': 'firstTokenMs', hedge: 'hedgeMs', retry: 'retries' }[verb];
    if (verb === 'parallel') config.isParallel = true;
    else if (verb === 'timeout' && step === 'search') config.timeoutsMs[provider] = readDuration(amount);
    else if (key && config[step]) config[step][key] = readDuration(amount) ?? Number(amount);
    else throw new Error(`the agent cannot ${verb} ${target}`);
  }
  return config;
}

describe('advice that is applied', () => {
  const agents = {
    ladder: [
      simulate,
      ({ between }) => ({
        ...PLAIN_AGENT,
        rungs: PLAIN_AGENT.rungs.with(0, { ...PLAIN_AGENT.rungs[0], hangRate: between(0.08, 0.2) }),
      }),
    ],
    model: [
      simulateModels,
      ({ between }) => ({
        ...MODEL_AGENT,
        stallRate: between(0.06, 0.15),
        hangRate: between(0, 0.06),
        isStreaming: between(0, 1) < 0.5,
      }),
    ],
  };

  it.each(Object.keys(agents).flatMap((kind) => [1, 2, 3].map((seed) => [kind, seed])))(
    'does what it says to a %s agent (seed %i), and raises no error',
    async (kind, seed) => {
      const [run, agentOf] = agents[kind];
      const agent = agentOf(randomSource(seed));
      const before = run(agent, 1200, seed);
      const budgetMs = Math.round(0.75 * before.p95);
      const { smallestSet } = await tuned(before.rows, { budgetMs });
      const config = configOf(smallestSet.changes);
      const after = run(agent, 4000, 100 + seed, config);
      expect(Math.abs(smallestSet.after.percentileMs / after.p95 - 1)).toBeLessThan(0.1);
      const records = after.rows.map((row) => ({ ...row, timeout_ms: config.timeoutsMs[row.provider] }));
      const { findings } = await analyze({ records }, { budgetMs, design: false });
      expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
    },
  );

  it('gives a timeout to the rungs of every ladder, since one logged timeout shows the lack of the others', async () => {
    const cached = (i) => (i % 2 ? [free(20)] : [free(20, 'miss'), paid(60)]).map((row) => row.with(0, 'recall'));
    const rows = times(200, (i) =>
      sequence(i, ...cached(i), ...(i % 10 ? [free(200)] : [free(8000, 'error'), paid(500)])),
    );
    const { safeguards } = (await tuned(rows, { budgetMs: 1000 })).smallestSet;
    expect(safeguards).toEqual(['timeout recall/free 30ms', 'timeout recall/paid 100ms', 'timeout search/paid 800ms']);
  });

  it('takes two changes over one that costs more', async () => {
    // Either paid takes over for 1.5 s in all, or free keeps its calls and the fetches go in parallel for 1.55 s.
    const rows = times(200, (i) =>
      sequence(i, ...(i % 10 ? [free(400)] : [free(8000, 'error'), paid(500)]), ['fetch', 500], ['fetch', 500]),
    );
    const { changes, after } = (await tuned(rows, { budgetMs: 1600 })).smallestSet;
    expect([changes.toSorted(), after.costUsd]).toEqual([
      ['parallel fetch', 'timeout search/free 500ms', 'timeout search/paid 800ms'],
      0.001,
    ]);
  });

  it('does not trade one model for another and call it configuration', async () => {
    const attempt = (provider, ms, status) => ['write', ms, { kind: 'model', provider, status }];
    const rows = times(200, (i) =>
      sequence(i, ...(i % 10 ? [attempt('big', 900)] : [attempt('big', 8000, 'timeout'), attempt('small', 100)])),
    );
    const { suggestions } = await tuned(rows, { budgetMs: 2000 });
    expect(suggestions.flatMap(({ changes }) => changes.map((change) => change.split(' ')[0]))).toEqual([
      'timeout',
      'timeout',
    ]);
  });
});

describe('a weak forecast', () => {
  const holds = ({ after }, ms) => after.intervalsMs.p95[0] <= ms && ms <= after.intervalsMs.p95[1];

  it('of a rung seen only after misses has an interval that holds the truth, and proves nothing', async () => {
    const agent = { ...PLAIN_AGENT, hardness: 2, searches: [3, 3] };
    const { rows } = simulate(agent, 1500, 1);
    const flow = await tuned(rows, { budgetMs: 60_000, changes: ['skip search/free'] });
    expect([flow.tried.isWeak, flow.after.verdict]).toEqual([true, 'unproven']);
    expect(holds(flow.tried, simulate(agent, 10_000, 2, { order: ['paid'] }, false).p95)).toBe(true);
  });

  it('is never the set that meets the budget', async () => {
    const rows = times(200, (i) => sequence(i, ...(i % 2 ? [free(1000)] : [free(1000, 'miss'), paid(100)])));
    const { smallestSet, advised, suggestions } = await tuned(rows, { budgetMs: 500 });
    expect([smallestSet, advised, suggestions[0].changes[0]]).toEqual([null, null, 'skip search/free']);
  });

  it('of a raised timeout learns from the replies how many attempts were merely slow', async () => {
    const agent = {
      ...PLAIN_AGENT,
      searches: [3, 3],
      rungs: PLAIN_AGENT.rungs.with(0, { ...PLAIN_AGENT.rungs[0], timeoutMs: 500, hangRate: 0.02 }),
    };
    const forecast = await tried(simulate(agent, 2000, 1).rows, 'timeout search/free 2s');
    const truth = simulate(agent, 10_000, 2, { timeoutsMs: { free: 2000 } }, false);
    expect([forecast.isWeak, holds(forecast, truth.p95)]).toEqual([true, true]);
    expect(Math.abs(forecast.after.latencyMs.p95 / truth.p95 - 1)).toBeLessThan(0.07);
  });

  it('of a raised timeout goes by the tokens of the request', async () => {
    // The answers of 1,000 tokens need 10.3 s of big, which gives up at 5 s. Another model then writes them.
    const cut = ['write', 5000, { kind: 'model', model: 'big', status: 'timeout' }];
    const rows = times(200, (i) =>
      i % 10
        ? sequence(i, modelCall('write', 1000, 100 + i))
        : sequence(i, cut, modelCall('write', 1000, 1000, { model: 'other' })),
    );
    expect((await tried(rows, 'timeout write/big 20s')).after.latencyMs.p95).toBeCloseTo(10_300, -1);
  });
});

describe('the shape of a run', () => {
  it('keeps the work between calls, and calls in different graph nodes apart', async () => {
    const asks = (second) => [
      span('r', 'ask', 0, 100, { scope: 'first' }),
      span('r', 'ask', 600, 1000, { scope: second }),
    ];
    expect((await tried(asks('first'), 'parallel ask')).after.latencyMs.p50).toBe(500 + 400);
    expect((await tried(asks('second'), 'parallel ask')).after.latencyMs.p50).toBe(1000);
  });

  it('is not put in parallel, unasked, where a step is just the model', async () => {
    const turn = ['big', 1000, { kind: 'model', model: 'big', provider: 'acme' }];
    expect((await tuned(times(50, (i) => sequence(i, ['search', 100], turn, turn)))).suggestions).toEqual([]);
  });

  it('counts a run that a cap cuts short as failed', async () => {
    const rows = times(100, (i) => sequence(i, ...Array(i % 10 ? 1 : 5).fill(['turn', 1000])));
    const { findings } = await tuneReport(rows, { budgetMs: 2000, changes: ['cap turn 1'] });
    expect(findings.map(({ id }) => id)).toEqual(['failed-runs']);
  });
});

describe('settings for the client that wrote the ledger', () => {
  it.each([
    ['litellm', 'LiteLLM', '# big\nlitellm_params:\n  timeout: 1.5\n  num_retries: 2'],
    ['ai', 'AI SDK', expect.stringMatching(/timeout: { stepMs: 1500 }.*retry === 2/s)],
    ['@opentelemetry/instrumentation-openai', 'OpenAI client', 'client.withOptions({ timeout: 1500, maxRetries: 2 })'],
    ['opentelemetry.instrumentation.anthropic', 'Anthropic client', 'client.with_options(timeout=1.5, max_retries=2)'],
  ])('%s', async (instrumentation, target, text) => {
    const rows = times(20, (i) => sequence(i, modelCall('write', 10, 10, { instrumentation })));
    const { settings } = await tuned(rows, { changes: ['timeout write 1.5s', 'retry write 2'] });
    expect(settings.map((snippet) => [snippet.target, snippet.lines.join('\n')])).toEqual([
      [target, text],
      ['design', '- { model: write, timeout: 1.5s, retries: 2 }'],
    ]);
  });
});

it('advises on 3,000 providers, and on a sample of a large ledger', async () => {
  const many = times(3000, (i) =>
    sequence(i, ...[0, 1].map((k) => ['ask', 100, { provider: `p${(i + k) % 3000}`, status: k ? 'ok' : 'miss' }])),
  );
  expect((await tuned(many, { budgetMs: 150 })).ladders).toEqual([]);
  const records = times(110_000, (i) => sequence(i, ['plan', 100], ['lookup', i % 10 ? 100 : 9000]));
  const { runs, sampledRuns, before, smallestSet } = await tuned(records, { budgetMs: 1000 });
  expect([runs, before.latencyMs.p95, smallestSet.after.verdict]).toEqual([110_000, 9100, 'within']);
  expect(sampledRuns).toBeLessThan(runs / 2);
});
