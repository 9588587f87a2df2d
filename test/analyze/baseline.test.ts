import { expect, test } from 'vitest';
import { slowerPart } from '../../src/analysis/baseline/regression.js';
import { random } from '../bench/ledgers.js';
import { analyzed } from '../support/analyze.js';
import { call, jsonl, span, times } from '../support/ledgers.js';

function alarmShare(runs, factor, trials) {
  const { around } = random(runs + 17);
  const sample = (median) => Float64Array.from({ length: runs }, () => around(median, 0.5)).sort();
  return times(trials, () => slowerPart(sample(1000 * factor), sample(1000))).filter(Boolean).length / trials;
}

test.each([20, 200, 2000])('an unchanged system raises at most 1 false alarm in 50 at %i runs', (runs) => {
  expect(alarmShare(runs, 1, 500)).toBeLessThanOrEqual(0.02);
});

test.each([
  [500, 1.3],
  [30, 2],
])('%i runs catch a factor of %d at least 95%% of the time', (runs, factor) => {
  expect(alarmShare(runs, factor, 300)).toBeGreaterThanOrEqual(0.95);
});

const steady = (count, make) => times(count, (i) => make(`r${i}`, 1000 + (i % 50), i));
const plain = (run, ms) => span(run, 'x', 0, ms);
const against = (after, before = steady(400, plain)) => analyzed(after, {}, { baseline: jsonl(before) });

test('a sure change within the tolerance is none', async () => {
  expect((await against(steady(400, (run, ms) => plain(run, ms + 30)))).baseline).toMatchObject({
    verdict: 'unchanged',
    changes: { p50: { changeMs: 30 } },
  });
});

test('a change in the tail alone is caught', async () => {
  const { baseline } = await against(steady(400, (run, ms, i) => plain(run, i % 16 ? ms : 9000)));
  expect(baseline).toMatchObject({ verdict: 'slower', where: 'tail' });
});

test.each([
  ['more-calls', (run, ms) => [plain(run, ms), span(run, 'x', ms, 2 * ms)]],
  ['slower-step', (run, ms) => plain(run, 2 * ms)],
  ['fall-through', (run, ms) => [span(run, 'x', -500, 0, { provider: 'a', status: 'miss' }), plain(run, ms)]],
  ['queue', (run, ms) => [span(run, 'wait', -500, 0, { kind: 'queue' }), plain(run, ms)]],
  ['gaps', (run, ms) => [span(run, 'all', -500, ms, { kind: 'run' }), plain(run, ms)]],
])('the cause %s is named', async (kind, make) => {
  expect((await against(steady(400, make))).baseline.causes).toMatchObject([{ kind, share: expect.closeTo(1, 6) }]);
});

test('fast failures do not hide that the other runs got slower', async () => {
  const after = steady(400, (run, ms, i) =>
    i % 100 === 0 ? plain(run, ms + 200) : call(run, 'x', 5, { status: 'error' }),
  );
  expect((await against(after)).baseline).toMatchObject({ verdict: 'slower', successfulOnly: true });
});

test('too few runs are said to be too few, with how many would do', async () => {
  const few = times(6, (i) => call(`r${i}`, 'x', 500 * (i + 1)));
  const { baseline, ids } = await against(few, few);
  expect([baseline.verdict, ids]).toEqual(['unclear', ['too-few-runs']]);
  expect(baseline.runsNeeded).toBeGreaterThan(100);
});

test('a flow that the baseline lacks does not pass', async () => {
  const { ids } = await against([call('r', 'x', 5, { flow: 'new' })], [call('r', 'x', 5, { flow: 'old' })]);
  expect(ids).toContain('no-data');
});
