// The held-out test: forecasts the p95 of some sessions of a real agent from their tokens, and from calls of other sessions.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { mean, quantile, shuffle } from 'simple-statistics';
import { tune } from '../../dist/index.js';
import { randomSource } from '../tune/simulated-agent.js';

const [KNOWN_CALLS, SPLITS, FEWEST_RUNS] = [400, 20, 100];

/** A CSV of `run_id` (the session, a dash and the turn), `model`, `input_tokens`, `output_tokens` and `latency_s`. */
function readCalls(file) {
  const bytes = readFileSync(file);
  return parse(file.endsWith('.gz') ? gunzipSync(bytes) : bytes, { columns: true }).map((row) => ({
    session: row.run_id.replace(/-[^-]*$/, ''),
    run_id: row.run_id,
    model: row.model,
    input_tokens: Number(row.input_tokens),
    output_tokens: Number(row.output_tokens),
    latency_ms: 1000 * row.latency_s,
  }));
}

function p95Of(calls, msOf) {
  const runs = new Map();
  for (const call of calls) runs.set(call.run_id, (runs.get(call.run_id) ?? 0) + msOf(call));
  return [...runs.values()].sort((a, b) => a - b)[Math.ceil(0.95 * runs.size) - 1];
}

/**
 * The held-out calls keep only their tokens. They are logged for a stand-in model of a made-up, exact speed, and `swap`
 * moves them to the model of the known calls.
 */
async function fromTokens(heldOut, known) {
  const records = [
    ...heldOut.map(({ run_id, input_tokens, output_tokens }) => ({
      ...{ run_id, flow: 'held out', step: 'turn', kind: 'model', model: 'stand-in', input_tokens, output_tokens },
      latency_ms: 1000 + 10 * output_tokens + 0.01 * input_tokens,
    })),
    ...known.map(({ session, ...call }, i) => ({
      ...call,
      run_id: `k${i}`,
      flow: 'known',
      step: 'call',
      kind: 'model',
      model: 'real',
    })),
  ];
  const { flows } = await tune({ records }, { design: false, changes: ['swap turn real'] });
  return flows.find(({ name }) => name === 'held out').after.latencyMs.p95;
}

/** For each model with enough runs: the errors of the forecast, and of drawing each call's time from the known calls. */
export async function sessionErrors(file, seed) {
  const { uniform } = randomSource(seed);
  const calls = readCalls(file);
  const rows = [];
  for (const model of new Set(calls.map((call) => call.model))) {
    const own = calls.filter((call) => call.model === model);
    if (new Set(own.map(({ run_id }) => run_id)).size < FEWEST_RUNS || own.length < 4 * KNOWN_CALLS) continue;
    const sessions = [...new Set(own.map(({ session }) => session))];
    const [byTokens, byResampling] = [[], []];
    for (let split = 0; split < SPLITS; split++) {
      const isHeld = new Set(shuffle(sessions, uniform).slice(0, Math.ceil(sessions.length / 2)));
      const heldOut = own.filter(({ session }) => isHeld.has(session));
      const known = shuffle(
        own.filter(({ session }) => !isHeld.has(session)),
        uniform,
      ).slice(0, KNOWN_CALLS);
      const trueMs = p95Of(heldOut, ({ latency_ms }) => latency_ms);
      byTokens.push((await fromTokens(heldOut, known)) / trueMs - 1);
      byResampling.push(p95Of(heldOut, () => known[Math.floor(uniform() * known.length)].latency_ms) / trueMs - 1);
    }
    const sizes = (errors) => errors.map(Math.abs);
    const figures = [mean(sizes(byTokens)), mean(byTokens), quantile(sizes(byTokens), 1), mean(sizes(byResampling))];
    rows.push([model, sessions.length, own.length, ...figures.map((share) => `${(100 * share).toFixed(1)}%`)]);
  }
  return { head: ['Model', 'Sessions', 'Calls', 'Mean error', 'Bias', 'Worst', 'Plain resampling'], rows };
}
