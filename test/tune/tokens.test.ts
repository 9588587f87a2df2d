import { describe, expect, it } from 'vitest';
import { times } from '../support/ledgers.js';
import { MODEL_AGENT, simulateModels } from './simulated-model-agent.js';
import { modelCall, sequence, tried, tuned, tuneReport } from './support.js';

/** `big` costs $1 for a million input tokens and $10 for a million output tokens. `small` costs a tenth, and writes five times as fast. */
function ledger(isStreaming) {
  const call = (step, input, output, scale, more) =>
    modelCall(step, input, output, { isStreaming, cost_usd: (scale * (input + 10 * output)) / 1e6, ...more });
  return times(100, (i) => {
    // The longest answers, of 1,000 tokens, all follow a prompt of 8,000.
    const [input, output] = i % 10 === 0 ? [8000, 1000] : [1000 * (1 + (i % 7)), 100 * (1 + (i % 3))];
    const draft = {
      ...call('draft', input, output, 0.1, { model: 'small', msPerToken: 2 })[2],
      run_id: `d${i}`,
      flow: 'other',
    };
    return [
      ...sequence(i, ['search', 100], call('write', input, output, 1)).map((row) => ({ ...row, flow: 'answer' })),
      { ...draft, step: 'draft', latency_ms: 200 + input / 10 + 2 * output },
    ];
  });
}

describe.each([true, false])('with streaming %s', (isStreaming) => {
  const rows = ledger(isStreaming);
  const meanOf = (key) => rows.filter(({ step }) => step === 'write').reduce((sum, row) => sum + row[key], 0) / 100;
  const [inputUsd, outputUsd] = [meanOf('input_tokens') / 1e6, meanOf('output_tokens') / 1e5];

  it.each([
    ['shorten write 40%', 100 + 200 + 800 + 6000, 100 + 200 + 800, inputUsd + 0.6 * outputUsd],
    ['trim write 50%', 100 + 200 + 400 + 10_000, 100 + 200 + 400, 0.5 * inputUsd + outputUsd],
    ['swap write small', 100 + 200 + 800 + 2000, 100 + 200 + 800, 0.1 * (inputUsd + outputUsd)],
  ])('%s changes the time, the first token and the price', async (change, ms, firstMs, usd) => {
    const { after } = await tried(rows, change);
    expect(after.latencyMs.p95).toBeCloseTo(ms, -1);
    expect(after.costUsd).toBeCloseTo(usd, 6);
    if (isStreaming) expect(after.ttftMs.p95).toBeCloseTo(firstMs, -1);
  });

  it('gives the advice that is not free in tokens and models', async () => {
    // 10 s of writing must lose 3.1 s.
    const { needed } = await tuned(rows, { budgetMs: 8000 });
    expect(needed.map(({ changes }) => changes)).toEqual([['swap write small'], ['shorten write 35%']]);
    expect(needed[1].details).toEqual([expect.stringContaining('650 instead of 1,000')]);
  });
});

it('leaves a stall as long as it was', async () => {
  const rows = times(200, (i) =>
    sequence(i, modelCall('write', 1000 + 100 * (i % 10), 100 * (1 + (i % 10)), { waitMs: i % 10 ? 200 : 30_000 })),
  );
  expect((await tried(rows, 'trim write 100%', 'shorten write 50%')).after.latencyMs.p95).toBeCloseTo(30_000 + 500, -1);
});

it.each([
  ['swap write tiny', /no answer of the model "tiny"/],
  ['swap search small', /takes a model step/],
  ['shorten search 10%', /needs the output tokens/],
])('refuses %s', async (change, problem) => {
  await expect(tried(ledger(true), change)).rejects.toThrow(problem);
});

it('holds the first token to its promise, and finds what keeps it', async () => {
  const rows = times(200, (i) =>
    sequence(i, ['search', 100], modelCall('write', 1000, 500, { waitMs: i % 10 === 5 ? 9000 : 200 })),
  );
  const { findings, flows } = await tuneReport(rows, { ttftMs: 2000 });
  expect(findings.map(({ id }) => id)).toEqual(['ttft-over-budget']);
  expect((await tuneReport(rows, { ttftMs: 2000, changes: flows[0].smallestSet.changes })).findings).toEqual([]);
});

it('forecasts changes to a simulated model agent within a twentieth of a true re-run', async () => {
  const agent = { ...MODEL_AGENT, stallRate: 0.1 };
  const { rows } = simulateModels(agent, 3000, 1);
  const truth = simulateModels(agent, 15_000, 2, { reply: { hedgeMs: 3000, model: 'mini', outputFactor: 0.7 } }, false);
  const { after } = await tried(rows, 'hedge reply 3s', 'swap reply mini', 'shorten reply 30%');
  for (const ratio of [
    after.latencyMs.p95 / truth.p95,
    after.ttftMs.p95 / truth.ttftP95,
    after.costUsd / truth.costUsd,
  ]) {
    expect(Math.abs(ratio - 1)).toBeLessThan(0.05);
  }
});
