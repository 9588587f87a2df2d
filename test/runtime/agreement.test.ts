import fc from 'fast-check';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import { expect, test, vi } from 'vitest';
import { rulesOf } from '../../src/design/ladder-rules.js';
import { loadDesign } from '../../src/design/load-design.js';
import { playCall } from '../../src/design/play-call.js';
import { analyze, tune } from '../../src/index.js';
import { designOf, never, play, sleep, useFakeClock } from './support.js';

/** Times are drawn from so wide a range that two events do not fall on one millisecond, where either may come first. */
const SPAN_MS = 10_000_000;

function randomCase(seed) {
  const generator = mersenne(seed);
  const upTo = (most) => uniformInt(generator, 1, most);
  const maybe = (percent, value) => (upTo(100) <= percent ? value : undefined);
  const time = (mostMs) => `${upTo(mostMs)}ms`;
  const growing = () => ({ initial: time(SPAN_MS / 4), factor: upTo(3), max: `${SPAN_MS / 4 + upTo(SPAN_MS)}ms` });
  const limits = (timeoutSpanMs) => ({
    timeout: maybe(70, time(timeoutSpanMs)),
    firstTokenTimeout: maybe(30, time(SPAN_MS)),
    hedge: maybe(40, time(SPAN_MS / 2)),
    retries: maybe(50, upTo(2)),
    backoff: maybe(30, time(SPAN_MS / 4)) ?? maybe(40, growing()),
  });
  const steps = Array.from({ length: upTo(3) }, (_, i) => {
    const ladder = maybe(60, 'web');
    return { model: `step${i}`, ladder, ...limits(ladder ? 3 * SPAN_MS : SPAN_MS) };
  });
  const rungs = Array.from({ length: upTo(3) }, (_, i) => ({ provider: `rung${i}`, ...limits(SPAN_MS) }));
  const deadline = maybe(40, time(6 * SPAN_MS));
  const replies = Array.from({ length: 200 }, () => {
    const ms = (deadline && maybe(15, Number.POSITIVE_INFINITY)) ?? upTo(SPAN_MS);
    const ending = ['answer', 'miss', 'error', 'error'][upTo(4) - 1];
    return { ending, ms, firstTokenMs: maybe(40, upTo(Math.min(ms, SPAN_MS))) };
  });
  return { design: JSON.parse(JSON.stringify(designOf(steps, { rungs, deadline }))), replies };
}

/** What the simulator says of a run that makes each call once, whether or not the one before it was answered. */
function simulate({ steps, deadlineMs = Number.POSITIVE_INFINITY }, replies) {
  const [attempts, endings] = [[], []];
  let nowMs = 0;
  for (const step of steps) {
    const rules = rulesOf(step);
    const call = playCall(rules, () => replies.shift(), deadlineMs - nowMs);
    for (const { rung, isHedge, ending, startMs, endMs, firstTokenAtMs } of call.attempts) {
      attempts.push({
        step: step.name,
        rung: rules.rungs[rung].provider,
        isHedge,
        status: ending === 'answer' ? 'ok' : ending,
        startMs: nowMs + startMs,
        ms: endMs - startMs,
        firstTokenMs: firstTokenAtMs && firstTokenAtMs - startMs,
      });
    }
    nowMs += call.ms;
    if (nowMs >= deadlineMs) return { attempts, ms: nowMs, endings: 'TimeoutError' };
    endings.push({ answer: 'answer', timeout: 'TimeoutError' }[call.ending] ?? 'NoAnswerError');
  }
  return { attempts, ms: nowMs, endings };
}

async function carryOut(design, { steps }, replies) {
  async function provider({ firstToken, miss }) {
    const { ending, ms, firstTokenMs } = replies.shift();
    if (firstTokenMs) setTimeout(firstToken, firstTokenMs);
    await (Number.isFinite(ms) ? sleep(ms) : never());
    if (ending === 'error') throw new Error('down');
    return ending === 'miss' ? miss() : 'answer';
  }
  const { value, error, ms, beganMs, attemptRows, rows } = await play(design, async (run) => {
    const endings = [];
    for (const { name } of steps) endings.push(await run.call(name, provider).catch(({ name }) => name));
    return endings;
  });
  const attempts = attemptRows.map((row) => ({
    step: row.step,
    rung: row.provider,
    isHedge: row.hedge === true,
    status: row.status,
    startMs: row.start_ms - beganMs,
    ms: row.latency_ms,
    firstTokenMs: row.ttft_ms,
  }));
  return { played: { attempts, ms, endings: value ?? error.name }, rows };
}

test('the runtime and the simulator agree, attempt for attempt, on random designs and providers', async () => {
  useFakeClock();
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(fc.noBias(fc.noShrink(fc.integer())), async (seed) => {
      const { design, replies } = randomCase(seed);
      const [flow] = (await loadDesign(design)).flows;
      const expected = simulate(flow, [...replies]);
      expect((await carryOut(design, flow, [...replies])).played).toEqual(expected);
      for (const { status, isHedge } of expected.attempts) seen.add(`${status} ${isHedge}`);
    }),
    { numRuns: 1000 },
  );
  // Each of the five ways to end was met, by first attempts and by hedges.
  expect(seen.size).toBe(10);
});

test('analyze and tune read back from the ledger what the simulator says of the run', async () => {
  await fc.assert(
    fc.asyncProperty(fc.noBias(fc.noShrink(fc.integer())), async (seed) => {
      const { design, replies } = randomCase(seed);
      const [flow] = (await loadDesign(design)).flows;
      const { attempts, ms, endings } = simulate(flow, [...replies]);
      useFakeClock();
      const { rows: records } = await carryOut(design, flow, [...replies]);
      vi.useRealTimers();

      const { flows, findings } = await analyze({ records }, { design });
      const [{ runs, steps }] = flows;
      expect(runs).toMatchObject({ count: 1, failed: Number(endings === 'TimeoutError'), latencyMs: { p50: ms } });
      const seen = steps.flatMap(({ name, rungs }) => rungs.map((rung) => ({ step: name, ...rung })));
      for (const { step, rung } of attempts) {
        const same = attempts.filter((other) => other.step === step && other.rung === rung);
        const timedOut = same.filter(({ status }) => status === 'timeout').length;
        const figures = seen.find((other) => other.step === step && other.provider === rung);
        if (figures || same.length > 1) expect(figures).toMatchObject({ attempts: same.length, timedOut });
      }
      expect(steps.map(({ calls }) => calls)).toEqual([...new Set(attempts.map(({ step }) => step))].map(() => 1));
      expect(findings.filter(({ id }) => id.endsWith('-not-enforced'))).toEqual([]);
      expect((await tune({ records }, { design })).flows[0].before.latencyMs.p50).toBe(ms);
    }),
    { numRuns: 60 },
  );
});
