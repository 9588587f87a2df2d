// Each framework, recorded as docs/frameworks.md says, gives what the stopwatch and the mock saw.
import { expect, test } from 'vitest';
import { newProject, percentileMs } from './support/lab.js';

const RUNS = 40;
/** How long a refused attempt holds its call up. It is far above the noise of a busy machine. */
const REFUSAL_MS = 1500;

/** Two runs fail, and in eight the first attempt of the large model's answer is refused. */
const behaveWith =
  (refusal) =>
  ({ run, name, attempt, tool, turn }) => {
    if (name === 'search') return undefined;
    if (run % 20 === 7) return { status: 400 };
    const isAnswer = name === 'large' && (!tool || turn > 0);
    return run % 5 === 3 && isAnswer && attempt === 0 ? refusal : undefined;
  };

const countOf = (items, holds) => items.filter(holds).length;
const sum = (values) => values.reduce((total, value) => total + value, 0);

test.each([
  { agent: 'ai-sdk.js', refusal: { status: 429, retryAfterMs: REFUSAL_MS }, step: 'large', ladder: ['large'] },
  { agent: 'langgraph.js', refusal: { status: 500, stallMs: REFUSAL_MS }, step: 'write', ladder: ['large', 'small'] },
  // Its client retries inside one span, where no trace shows it, so this agent only stalls.
  { agent: 'openai-agents.js', refusal: { stallMs: REFUSAL_MS }, step: 'writer', ladder: ['large'] },
  {
    agent: 'litellm_router.py',
    refusal: { status: 500, stallMs: REFUSAL_MS },
    step: 'large',
    ladder: ['large', 'small'],
  },
])('$agent', async ({ agent, refusal, step, ladder }) => {
  const project = newProject();
  const { report, stopwatch, requests } = await project.record(agent, { runs: RUNS, behave: behaveWith(refusal) });
  expect(report.flows.length).toBe(1);
  const [{ runs, steps }] = report.flows;

  expect([stopwatch.length, countOf(stopwatch, ({ failed }) => failed)]).toEqual([RUNS, 2]);
  expect(runs).toMatchObject({ count: RUNS, failed: 2, cancelled: 0, unmeasured: 0 });
  for (const percent of [50, 95]) {
    const trueMs = percentileMs(stopwatch, percent);
    expect(Math.abs(runs.latencyMs[`p${percent}`] - trueMs), `p${percent}`).toBeLessThan(50 + 0.15 * trueMs);
  }

  const callsOf = (kind) => sum(steps.filter((step) => step.kind === kind).map(({ calls }) => calls));
  const firstAttempts = requests.filter(({ attempt }) => attempt === 0);
  expect({ tool: callsOf('tool'), model: callsOf('model') }).toEqual({
    tool: countOf(firstAttempts, ({ name }) => name === 'search'),
    model: countOf(firstAttempts, ({ name }) => name !== 'search'),
  });

  const rungs = steps.flatMap(({ rungs }) => rungs);
  for (const model of ['large', 'small']) {
    const attempts = sum(rungs.filter(({ provider }) => provider === model).map(({ attempts }) => attempts));
    expect(attempts, model).toBe(countOf(requests, ({ name }) => name === model));
  }
  const refused = steps.find(({ name }) => name === step);
  expect(refused.rungs.map(({ provider }) => provider)).toEqual(ladder);
  expect(refused.latencyMs.p95).toBeGreaterThan(REFUSAL_MS);

  expect(project.read('ledger.jsonl')).not.toMatch(/question \d|abc abc|not-a-key/);
});
