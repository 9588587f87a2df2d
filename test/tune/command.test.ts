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

  it('opens with the figure of the successful runs where that decides', () => {
    const ledger = times(1000, (i) =>
      i < 40 ? call(`r${i}`, 'a', 10, { status: 'error' }) : call(`r${i}`, 'a', i < 89 ? 5000 : 1000),
    );
    const opening = (...more) =>
      budget(['tune', '-', '--budget', '2s', ...more], { stdin: jsonl(ledger) }).stdout.replace(/\s+/g, ' ');
    expect(opening()).toMatch(/^OVER BUDGET p95 of 960 successful runs is 5s against/);
    expect(opening('--try', 'speedup a 10%')).toMatch(
      /from 5s for the successful runs to 4.5s .*for the successful runs, against/,
    );
  });

  it('says of no set that it meets the budget if trying it would fail', () => {
    const failing = {
      'l.jsonl': jsonl(
        // The provider is down for the first 40 runs, so no retry mends them.
        times(400, (i) => sequence(i, ['plan', 1000], i < 40 ? ['s', 9000, { status: 'timeout' }] : ['s', 400])),
      ),
    };
    const costly = { ...files, 'budget.yaml': 'flows: { answer: { budget: 5s, cost: 0.0001 } }' };
    for (const [given, obstacle] of [
      [failing, 'failed-runs'],
      [costly, 'cost-over-budget'],
    ]) {
      const [{ smallestSet, suggestions }] = budgetJson('tune l.jsonl --budget 5s', { files: given }).report.flows;
      expect([smallestSet, suggestions[0].after]).toMatchObject([null, { verdict: 'within', obstacle }]);
      expect(budget('tune l.jsonl --budget 5s', { files: given }).stdout).toMatch(/That\s+is\s+no\s+pass/);
    }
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

  it('marks the percentiles of the advice on the chart of the advice', () => {
    // The budget is kept, so the advice is only the missing timeouts: 300 + 500 + 2000 ms. Skipping free would give 2.5 s.
    const { stdout } = budget('tune l.jsonl --budget 20s --format html', { files });
    expect(/Before and after.*?>(p95 [^<]+)</s.exec(stdout)?.[1]).toBe('p95 2.8s');
  });
});
