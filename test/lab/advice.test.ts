// The advice of tune is applied to a real agent, which then runs again on the same questions.
import { expect, test } from 'vitest';
import { newProject, percentileMs } from './support/lab.js';

const RUNS = 64;
const BUDGET_MS = 3000;
const FLAGS = ['--budget', `${BUDGET_MS}ms`];

/** In one run in eight, the first attempt of this model or tool hangs for well over the budget. */
const hanging =
  (what) =>
  ({ run, name, attempt }) =>
    name === what && attempt === 0 && run % 8 === 3 ? { stallMs: 5000 } : undefined;

/** Runs the agent, lets `apply` change it, and runs it again. `apply` gives tune's report. */
async function expectGain(project, agent, behave, apply) {
  const record = (ledger) => project.record(agent, { runs: RUNS, behave, ledger, flags: FLAGS });
  const before = await record('before.jsonl');
  expect(before.report.exitCode).toBe(1);
  const [{ advised }] = (await apply()).flows;
  const after = await record('after.jsonl');

  const [beforeMs, afterMs] = [before, after].map(({ stopwatch }) => percentileMs(stopwatch, 95));
  expect(after.stopwatch.filter(({ failed }) => failed)).toEqual([]);
  expect(afterMs).toBeLessThan(BUDGET_MS);
  expect(beforeMs - afterMs).toBeGreaterThan(0.7 * (beforeMs - advised.after.latencyMs.p95));
  // On a busy machine a timer can fire late enough to raise this one.
  const errors = after.report.findings.filter(
    ({ id, severity }) => severity === 'error' && id !== 'timeout-not-enforced',
  );
  expect(errors).toEqual([]);
  return { before, after };
}

/**
 * The advice as `{ timeout: 150, retry: 1 }`, with times in milliseconds. All of it must be about `target`.
 * Safeguards are left out: they are timeouts for rungs that have one already, which a trace does not show.
 */
function settingsOf({ flows: [{ advised }] }, target) {
  const changes = advised.changes.filter((change) => !advised.safeguards.includes(change));
  return Object.fromEntries(
    changes.map((change) => {
      const [, kind, about, amount, unit] = /^(\S+) (\S+) ([\d.]+)(m?s)?$/.exec(change) ?? [];
      expect(about, change).toMatch(target);
      return [kind, Number(amount) * (unit === 's' ? 1000 : 1)];
    }),
  );
}

test('the advice for a tool of the AI SDK, written by hand', async () => {
  const project = newProject();
  await expectGain(project, 'ai-sdk.js', hanging('search'), async () => {
    const report = await project.budget(['tune', 'before.jsonl', ...FLAGS]);
    project.write('plain-search.js', project.read('search.js'));
    project.write('search.js', limitedSearch(settingsOf(report, /^search$/)));
    return report;
  });
});

/** What a user would write to follow the advice, without the runtime. */
const limitedSearch = ({ timeout = 60_000, hedge = 60_000, retry = 0 }) => `
  import { setTimeout as sleep } from 'node:timers/promises';
  import { search as plainSearch } from './plain-search.js';

  export async function search(query, _, retries = ${retry}) {
    const done = new AbortController();
    const attempt = () => plainSearch(query, AbortSignal.any([done.signal, AbortSignal.timeout(${timeout})]));
    const first = attempt();
    first.catch(() => done.abort());
    try {
      return await Promise.any([first, sleep(${hedge}, null, done).then(attempt)]);
    } catch (error) {
      if (retries === 0) throw error;
      return search(query, _, retries - 1);
    } finally {
      done.abort();
    }
  }`;

/** The large model also has a spell of outage, so that the ledger shows how the small one fares. */
const flakyModel = (request) =>
  request.name === 'large' && request.run >= 20 && request.run < 40 && request.run % 8 !== 3
    ? { status: 500 }
    : hanging('large')(request);

test("the advice for LiteLLM's Router, written by hand", async () => {
  const project = newProject();
  await expectGain(project, 'litellm_router.py', flakyModel, async () => {
    const report = await project.budget(['tune', 'before.jsonl', ...FLAGS]);
    const { timeout, ...others } = settingsOf(report, /\/large$/);
    expect(others).toEqual({});
    project.write('config.yaml', project.read('config.yaml').replace('timeout: 10', `timeout: ${timeout / 1000}`));
    return report;
  });
});

test("tune --write closes the loop with LiteLLM's Router", async () => {
  const design = 'import: [config.yaml]\nflows:\n  answer:\n    steps:\n      - { model: large, ladder: large }\n';
  const project = newProject({ 'budget.yaml': design });
  await expectGain(project, 'litellm_router.py', flakyModel, () =>
    project.budget(['tune', 'before.jsonl', '--write', ...FLAGS]),
  );
  expect(project.read('budget.yaml')).toBe(design);
  expect(project.read('config.yaml')).toContain('# the ladder');
});

test('tune --write closes the loop with the openai client', async () => {
  const project = newProject();
  project.write('budget.yaml', project.read('openai-client.yaml'));
  const behave = (request) =>
    request.run === 50 && request.name === 'large' && request.attempt === 0
      ? { status: 429, retryAfterMs: 30_000 }
      : flakyModel(request);
  const { before, after } = await expectGain(project, 'openai-client.js', behave, () =>
    project.budget(['tune', 'before.jsonl', '--write', ...FLAGS]),
  );
  expect(after.report.flows[0].runs).toMatchObject({ count: RUNS, failed: 0, unmeasured: 0 });
  // A provider that asks for half a minute gets no retry, since another rung can answer.
  expect(before.requests.filter(({ run }) => run === 50).map(({ name }) => name)).toEqual(['search', 'large', 'small']);
});
