import { onTestFinished, vi } from 'vitest';
import { openBudget } from '../../src/runtime/index.js';

export const never = () => new Promise(() => {});
export const sleep = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));
export const failAfter = (ms, error) => sleep(ms).then(() => Promise.reject(error));

export function useFakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'], now: Date.UTC(2026, 0, 1) });
  onTestFinished(() => vi.useRealTimers());
}

export const designOf = (step, { rungs, ...flow } = {}) => ({
  flows: { answer: { budget: '10s', ...flow, steps: [step].flat() } },
  ladders: rungs ? { web: { rungs } } : {},
});

/** Carries out one run on the fake clock, and tells how it went. Times count from its start. */
export async function play(design, work, options) {
  const rows = [];
  const budget = await openBudget({ design, ledger: (batch) => rows.push(...batch) });
  const [beganMs, outcome] = [Date.now(), {}];
  budget
    .run('answer', work, options)
    .then(
      (value) => Object.assign(outcome, { value }),
      (error) => Object.assign(outcome, { error }),
    )
    .then(() => Object.assign(outcome, { ms: Date.now() - beganMs }));
  await vi.runAllTimersAsync();
  await budget.close();
  const attemptRows = rows.filter(({ step }) => step).sort((a, b) => a.start_ms - b.start_ms);
  const attempts = attemptRows.map(
    (row) => `${row.provider} ${row.start_ms - beganMs}+${row.latency_ms} ${row.status}`,
  );
  return { ...outcome, beganMs, rows, attemptRows, attempts, record: rows.findLast(({ kind }) => kind === 'run') };
}

/** A function that behaves in the next of these ways at each attempt. */
export function inTurn(...ways) {
  return (attempt) => ways.shift()(attempt);
}
