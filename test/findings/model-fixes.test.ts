// Fixes that speak in tokens and models, applied to a simulated agent that shares no code with the product.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { tune } from '../../src/api/tune.js';
import { naivePercentile, times } from '../support/ledgers.js';
import { randomSource } from '../tune/simulated-agent.js';
import { msOf } from './changeable-agent.js';

const MODELS = {
  large: { baseMs: 500, msPerOutputToken: 15, msPerInputToken: 0.04 },
  small: { baseMs: 250, msPerOutputToken: 5, msPerInputToken: 0.015 },
};
const STALL_MS = 20_000;

const left = (text) => 1 - parseFloat(text) / 100;
const SETTINGS = {
  shorten: (text) => ({ outputFactor: left(text) }),
  trim: (text) => ({ inputFactor: left(text) }),
  speedup: (text) => ({ timeFactor: left(text) }),
  swap: (model) => ({ model }),
  'first-token': (text) => ({ firstTokenMs: msOf(text) }),
  timeout: (text) => ({ timeoutMs: msOf(text) }),
  hedge: (text) => ({ hedgeMs: msOf(text) }),
  retry: (text) => ({ retries: Number(text) }),
};

function withChanges(agent, changes) {
  const changed = structuredClone(agent);
  for (const change of changes) {
    const [, verb, step, text] = /^(\S+) ([^\s/]+)\S* (.+)$/.exec(change);
    Object.assign(changed[step], SETTINGS[verb](text));
  }
  return changed;
}

/** Gives the ledger, the true latency of each run, and the share of runs that failed. */
function runAgent(agent, runs, seed) {
  const random = randomSource(seed);
  const around = (median, sigma) => median * Math.exp(sigma * random.normal());

  function callModel(step) {
    const { stallRate = 0, outputFactor = 1, inputFactor = 1, timeFactor = 1, retries = 0 } = step;
    const { hedgeMs = Infinity, firstTokenMs = Infinity, timeoutMs = Infinity } = step;
    const { baseMs, msPerInputToken, msPerOutputToken } = MODELS[step.model];
    const input_tokens = Math.ceil(inputFactor * around(step.input, step.inputSigma));
    const output_tokens = Math.ceil(outputFactor * around(step.output, step.outputSigma));
    const waitMs = () =>
      timeFactor *
      (around(baseMs, 0.15) + input_tokens * msPerInputToken + (random.uniform() < stallRate ? STALL_MS : 0));
    let ms = 0;
    for (let tries = 0; tries <= retries; tries++) {
      const ttft_ms = Math.min(waitMs(), hedgeMs + waitMs());
      const latency_ms = ttft_ms + timeFactor * around(output_tokens * msPerOutputToken, 0.05);
      if (ttft_ms <= firstTokenMs && latency_ms <= timeoutMs)
        return { ms: ms + latency_ms, row: { model: step.model, input_tokens, output_tokens, ttft_ms, latency_ms } };
      ms += Math.min(timeoutMs, ttft_ms > firstTokenMs ? firstTokenMs : Infinity);
    }
    return { ms, row: null };
  }

  const rows = [];
  let failed = 0;
  const latenciesMs = times(runs, (run) =>
    Object.entries(agent).reduce((nowMs, [name, step]) => {
      const { ms, row } = callModel(step);
      if (row) rows.push({ run_id: `r${run}`, step: name, kind: 'model', start_ms: 600_000 * run + nowMs, ...row });
      else failed++;
      return nowMs + ms;
    }, 0),
  );
  return { rows, latenciesMs, failedShare: failed / runs };
}

const agents = fc
  .tuple(
    fc.constantFrom(
      { input: 2000, inputSigma: 0.4, output: 300, outputSigma: 0.7 },
      { input: 60_000, inputSigma: 0.8, output: 40, outputSigma: 0.3 },
      { input: 4000, inputSigma: 0.4, output: 200, outputSigma: 0.4, stallRate: 0.12 },
    ),
    fc.integer({ min: 20, max: 80 }),
  )
  .map(([write, output]) => ({
    think: { model: 'small', input: 5000, inputSigma: 0.9, output, outputSigma: 0.8 },
    write: { model: 'large', ...write },
  }));

test('every change to a model call that is advised gives its forecast, and fails no runs', async () => {
  const applied = new Set();
  await fc.assert(
    fc.asyncProperty(
      agents,
      fc.constantFrom(65, 85),
      fc.integer({ min: 1, max: 1000 }),
      async (agent, inTime, seed) => {
        const { rows, latenciesMs } = runAgent(agent, 2000, seed);
        const [ledger, options] = [
          [{ records: rows }],
          { design: false, budgetMs: naivePercentile(latenciesMs, inTime) },
        ];
        const fixes = (await analyze(ledger, options)).findings.filter(({ changes }) => changes);
        const [{ suggestions, needed }] = (await tune(ledger, options)).flows;
        const advice = [
          ...fixes.map(({ changes, forecast }) => [changes, forecast.percentileMs]),
          ...[...suggestions, ...needed].map(({ changes, after }) => [changes, after.percentileMs]),
        ];
        for (const [changes, forecastMs] of advice) {
          for (const change of changes) applied.add(change.split(' ')[0]);
          const after = runAgent(withChanges(agent, changes), 6000, seed + 1);
          // A p95 may stand at a cliff, where it jumps, so the forecast is held to the share of runs that it has above it.
          const shareAbove = (ms) => after.latenciesMs.filter((one) => one > ms).length / after.latenciesMs.length;
          expect(shareAbove(1.05 * forecastMs), changes.join()).toBeLessThan(0.065);
          expect(shareAbove(0.95 * forecastMs), changes.join()).toBeGreaterThan(0.035);
          expect(after.failedShare, changes.join()).toBeLessThan(0.005);
        }
      },
    ),
    { numRuns: 12, endOnFailure: true },
  );
  expect([...applied]).toEqual(expect.arrayContaining(['shorten', 'trim', 'swap', 'first-token', 'hedge']));
}, 180_000);
