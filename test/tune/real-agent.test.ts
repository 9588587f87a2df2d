import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { naivePercentile } from '../support/ledgers.js';
import { tuned } from './support.js';

const RUNS = 40;
const [QUICK_MS, PAID_MS, HANG_MS] = [100, 400, 6000];

/** Providers with known delays. The free one hangs and then fails on a fifth of the queries, and misses another fifth. */
async function startProviders() {
  const server = createServer((request, response) => {
    const [, provider, query] = request.url.split('/');
    const trouble = provider === 'free' ? Number(query) % 5 : -1;
    const delayMs = trouble === 0 ? HANG_MS : provider === 'paid' ? PAID_MS : QUICK_MS;
    const timer = setTimeout(() => response.writeHead([503, 204][trouble] ?? 200).end(), delayMs);
    response.on('close', () => clearTimeout(timer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Plans, walks the search ladder and writes, logging each attempt. Gives its own latency and whether it found anything. */
async function answer(origin, ladder, query, ledger) {
  const attempt = async (step, provider, timeoutMs) => {
    const start_ms = performance.now();
    const signal = timeoutMs && AbortSignal.timeout(timeoutMs);
    const status = await fetch(`${origin}/${provider}/${query}`, { signal }).then(
      ({ status: code }) => ({ 200: 'ok', 204: 'miss' })[code] ?? 'error',
      () => 'timeout',
    );
    const cost_usd = provider === 'paid' ? 0.01 : 0;
    ledger.push({ run_id: `r${query}`, step, provider, status, cost_usd, start_ms, end_ms: performance.now() });
    return status === 'ok';
  };
  const beganMs = performance.now();
  let isFound = false;
  await attempt('plan', 'model');
  for (const { provider, timeoutMs } of ladder) isFound ||= await attempt('search', provider, timeoutMs);
  await attempt('write', 'model');
  return { latencyMs: performance.now() - beganMs, isFound };
}

async function runAll(origin, ladder) {
  const ledger = [];
  const runs = await Promise.all(Array.from({ length: RUNS }, (_, query) => answer(origin, ladder, query, ledger)));
  const latenciesMs = runs.map(({ latencyMs }) => latencyMs);
  return { ledger, p95: naivePercentile(latenciesMs, 95), found: runs.filter(({ isFound }) => isFound).length };
}

/** What a user would do with a line of advice. */
function follow(ladder, change) {
  const [, verb, provider, amount, unit] = /^(skip|timeout) search\/(\w+) ?([\d.]*)(m?s)?$/.exec(change);
  if (verb === 'skip') return ladder.filter((rung) => rung.provider !== provider);
  const timeoutMs = Number(amount) * (unit === 's' ? 1000 : 1);
  return ladder.map((rung) => (rung.provider === provider ? { provider, timeoutMs } : rung));
}

it('finds the gain that the top advice forecasts, in a real agent over HTTP', async () => {
  const origin = await startProviders();
  const ladder = [{ provider: 'free' }, { provider: 'paid' }];
  // The first requests load the HTTP client and open connections, which would count as gaps.
  await runAll(origin, []);
  const before = await runAll(origin, ladder);
  const [advice] = (await tuned(before.ledger)).suggestions;
  const after = await runAll(origin, advice.changes.reduce(follow, ladder));

  // A busy machine only adds time, so the margins are wide beside the noise and narrow beside the hang.
  expect(before.p95).toBeGreaterThan(HANG_MS);
  expect(after.p95).toBeLessThan(HANG_MS / 2);
  expect(Math.abs(advice.gainMs - (before.p95 - after.p95))).toBeLessThan(HANG_MS / 4);
  expect([before.found, after.found]).toEqual([RUNS, RUNS]);
});
