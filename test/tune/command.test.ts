import { describe, expect, it } from 'vitest';
import { budget, budgetJson, fixture } from '../support/cli.js';
import { call, jsonl, times } from '../support/ledgers.js';
import { free, paid, sequence } from './support.js';

const rows = times(100, (i) =>
  sequence(i, ...(i % 5 ? [free(200)] : [free(8000, 'error'), paid(500)]), ['write', 2000]),
);
const files = { 'l.jsonl': jsonl(rows) };
const outcomeOf = (args, more = {}) => {
  const { status, ids } = budgetJson(['tune', 'l.jsonl', ...args], { files: { ...files, ...more } });
  return [status, ...ids];
};

describe('budget tune', () => {
  it('judges the runs as recorded, or under the changes tried', () => {
    expect(outcomeOf([])).toEqual([0]);
    expect(outcomeOf(['--budget', '3s'])).toEqual([1, 'over-budget']);
    expect(outcomeOf(['--budget', '3s', '--try', 'skip search/free'])).toEqual([0]);
    expect(outcomeOf(['--budget', '3s', '--try', 'speedup write 10%'])).toEqual([1, 'over-budget']);
  });

  it('gives no pass for a budget that is met by losing answers', () => {
    const args = ['--budget', '10s', '--try', 'timeout write 1s'];
    expect(outcomeOf(args)).toEqual([1, 'failed-runs']);
    expect(budget(['tune', 'l.jsonl', ...args], { files }).stdout).toMatch(/^FAILED RUNS/);
  });

  it('holds a change to the promised cost', () => {
    const design = { 'budget.yaml': 'flows: { answer: { budget: 3s, cost: 0.005 } }' };
    expect(outcomeOf(['--try', 'skip search/free'], design)).toEqual([1, 'cost-over-budget']);
  });

  it('passes no gate without a budget or without data', () => {
    expect(outcomeOf(['--fail-on', 'error'])).toEqual([1, 'no-budget']);
    const cancelled = { 'l.jsonl': jsonl([call('r', 'a', 10, { status: 'cancelled' })]) };
    expect(outcomeOf(['--budget', '1s'], cancelled)).toEqual([1, 'no-data']);
  });

  it('warns where a pass is not proven', () => {
    const few = { 'l.jsonl': jsonl([call('r', 'a', 10), call('r', 'b', 10)]) };
    expect(outcomeOf(['--budget', '1s'], few)).toEqual([0, 'summed-runs', 'too-few-runs']);
  });

  it('tunes the ladders of a ledger without run ids, and asks for ids where it needs them', () => {
    const loose = (kept) => ({ files: { 'l.jsonl': jsonl(kept.map(({ run_id, start_ms, ...row }) => row)) } });
    expect(budget('tune l.jsonl', loose(rows)).stdout).toMatch(/call p95[\s\S]*search-hurried/);
    for (const run of [
      budget(['tune', 'l.jsonl', '--try', 'parallel write'], loose(rows)),
      budget('tune l.jsonl', loose(rows.filter(({ step }) => step === 'write'))),
    ]) {
      expect([run.status, run.stderr]).toEqual([2, expect.stringContaining('--field run=')]);
    }
  });

  it('refuses to skip every rung', () => {
    const run = budget(['tune', 'l.jsonl', '--try', 'skip search/free', '--try', 'skip search/paid'], { files });
    expect([run.status, run.stderr]).toEqual([2, expect.stringContaining('skips every provider')]);
  });

  it('prints the same each time, within 80 columns, verdict first', () => {
    const [first, second] = [0, 1].map(() => budget(['tune', fixture('sick.jsonl'), '--budget', '6s']).stdout);
    expect(first).toMatch(/^OVER BUDGET/);
    expect(second).toBe(first);
    expect(first.split('\n').filter((line) => line.length > 80 && !line.includes('sick.jsonl'))).toEqual([]);
  });

  it('gives a histogram of every run before and after', () => {
    const [{ histograms }] = budgetJson('tune l.jsonl --budget 3s', { files }).report.flows;
    const total = (bins) => bins.reduce((sum, { count }) => sum + count, 0);
    expect([total(histograms.before), total(histograms.after)]).toEqual([100, 100]);
    expect(histograms.after.at(-1).toMs).toBeLessThanOrEqual(3000);
  });
});
