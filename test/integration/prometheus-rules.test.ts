import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BOUNDS, RUN } from '../fleet/support.js';
import { budget, fixture } from '../support/cli.js';
import { promtool } from './support/prometheus.js';

const MINUTES = 150;

function exportRules(flows, flags = '') {
  const { status, stderr, cwd } = budget(`export rules --out rules.yaml ${flags}`.trim(), {
    files: { 'budget.yaml': JSON.stringify({ flows }) },
  });
  expect(status, stderr).toBe(0);
  return cwd;
}

/** A histogram's series. `runsIn` gives a minute's runs by their seconds; `has` says when a boundary is there. */
function series(runsIn, { name = RUN, labels = 'instance="a"', bounds = BOUNDS, has = () => true } = {}) {
  return [...bounds, '+Inf'].map((le) => {
    let total = 0;
    const values = Array.from({ length: MINUTES + 1 }, (_, minute) => {
      for (const [seconds, n] of Object.entries(runsIn(minute))) if (le === '+Inf' || +seconds <= +le) total += n;
      return has(le, minute) ? total : '_';
    });
    return { series: `${name}_bucket{${labels},le="${le}"}`, values: values.join(' ') };
  });
}

/** Has promtool check which alerts fire at some minutes. An alert is its name and its window. */
function expectFiring(cwd, input, firingAt, flow = '.*') {
  const expr = `count by (alertname, window) (ALERTS{alertstate="firing", flow=~${JSON.stringify(flow)}})`;
  const checks = Object.entries(firingAt).map(([minute, alerts]) => ({
    expr,
    eval_time: `${minute}m`,
    exp_samples: alerts.map((alert) => {
      const [name, window] = alert.split(' ');
      return { labels: `{alertname="Budget${name}"${window ? `,window="${window}"` : ''}}`, value: 1 };
    }),
  }));
  const tests = [{ interval: '1m', input_series: input, promql_expr_test: checks }];
  writeFileSync(join(cwd, 'test.yaml'), JSON.stringify({ rule_files: ['rules.yaml'], tests }));
  const { status, output } = promtool(['test', 'rules', 'test.yaml'], { cwd });
  expect(status, output).toBe(0);
}

const answer = (budgetText) => ({ answer: { budget: budgetText } });
const healthy = () => ({ 1: 99, 20: 1 });
const ALL_BURNS = ['1h', '6h', '1d', '3d'].map((window) => `ErrorBudgetBurn ${window}`);

test('promtool accepts the rules and the histograms, whatever a flow is called', () => {
  const odd = 'a "b" \\ {{ .X }} (c';
  const cwd = exportRules({
    [odd]: { budget: '8s', ttft: '1s', percentile: 99.9 },
    on: { budget: '1m', window: '7d' },
  });
  const { status, output } = promtool(['check', 'rules', '--lint-fatal', 'rules.yaml'], { cwd });
  expect(status, output).toBe(0);
  const { stdout } = budget(['export', 'histograms', fixture('sick.jsonl'), '--budget', '10s']);
  expect(promtool(['check', 'metrics'], { stdin: stdout })).toEqual({ status: 0, output: '' });
  expectFiring(exportRules({ [odd]: { budget: '6.4s' } }), [], { 15: ['NoData'] }, odd.replace(/[\\{(.]/g, '\\$&'));
});

test('every alert is silent in health, also beside slow cancelled runs and other flows', () => {
  const others = ['error_type="cancelled"', 'flow="batch"'].flatMap((labels) =>
    series(() => ({ 60: 500 }), { labels }),
  );
  expectFiring(exportRules(answer('6.4s')), [...series(healthy), ...others], { 20: [], 70: [], 150: [] });
});

test('an incident fires drift first, then every burn alert, and the fast one clears soon after it', () => {
  const incident = series((minute) => (minute > 70 && minute <= 135 ? { 20: 100 } : healthy()));
  expectFiring(exportRules(answer('6.4s')), incident, {
    70: [],
    74: ['PercentileDrift'],
    130: ALL_BURNS,
    145: ALL_BURNS.slice(1),
  });
});

test.each(['8', '8.0'])('the budget is found as le="%s"', (le) => {
  const bounds = [...BOUNDS, le];
  expectFiring(
    exportRules(answer('8s')),
    series(() => ({ 9: 100 }), { bounds }),
    { 60: ALL_BURNS },
  );
  expectFiring(
    exportRules(answer('8s')),
    series(() => ({ 7: 100 }), { bounds }),
    { 60: [] },
  );
});

test('without the boundary, only proven lateness burns, and doubt is an alert of its own', () => {
  const cwd = exportRules(answer('8s'));
  expectFiring(cwd, series(healthy), { 60: [] });
  expectFiring(
    cwd,
    series(() => ({ 7: 100 })),
    { 60: ['CoarseBuckets'] },
  );
  expectFiring(
    cwd,
    series(() => ({ 20: 100 })),
    { 60: [...ALL_BURNS, 'CoarseBuckets'] },
  );
});

test('adding the boundary pages nobody', () => {
  const input = series(healthy, { bounds: [...BOUNDS, 8], has: (le, minute) => le !== 8 || minute >= 6 });
  expectFiring(exportRules(answer('8s')), input, { 8: [], 9: [], 10: [], 12: [], 25: [], 60: [] });
});

test('a handful of late runs at low traffic pages nobody', () => {
  expectFiring(
    exportRules(answer('6.4s')),
    series((minute) => (minute % 20 === 5 ? { 20: 1 } : {})),
    { 9: [], 69: [], 149: [] },
  );
});

test('overflow and absent data each have an alert', () => {
  const cwd = exportRules(answer('6.4s'));
  expectFiring(cwd, series(healthy, { labels: 'otel_metric_overflow="true"' }), { 30: ['MetricOverflow'] });
  expectFiring(cwd, series(healthy, { has: (_, minute) => minute < 30 }), { 30: [], 60: ['NoData'] });
});

test.each([
  ['in one metric', { labels: 'gen_ai_operation_name="invoke_workflow"' }],
  ['as an outer agent', { labels: 'gen_ai_agent_name="outer"' }],
  ['in a metric of their own', { name: 'gen_ai_workflow_duration_seconds', bounds: [1, 5, 6.4, 10, 30] }],
])('late workflows burn beside many fast inner agents: %s', (_, workflow) => {
  const input = [...series(() => ({ 20: 10 }), workflow), ...series(() => ({ 1: 1000 }))];
  expectFiring(exportRules(answer('6.4s')), input, { 60: ALL_BURNS });
});

test.each(['operation', 'inference'])('the first token is watched under its %s name', (word) => {
  const input = series(() => ({ 2: 100 }), {
    name: `gen_ai_client_${word}_time_to_first_chunk_seconds`,
    bounds: [0.64, 1.28],
  });
  expectFiring(exportRules({ answer: { ttft: '640ms' } }), input, { 60: ALL_BURNS });
});

test.each(['16000000', '16000000.0', '1.6e+07', '1.6E7'])('a large boundary is found as le="%s"', (le) => {
  const input = series(() => ({ 20000000: 100 }), { name: 'chat_microseconds', bounds: [le] });
  expectFiring(exportRules(answer('16s'), '--metric chat_microseconds'), input, { 60: ALL_BURNS });
});

test('aborts burn only if they come after the budget', () => {
  const aborts = (seconds) => [
    ...series(healthy),
    ...series(() => ({ [seconds]: 100 }), { labels: 'error_type="AbortError"' }),
  ];
  expectFiring(exportRules(answer('6.4s')), aborts(1), { 60: [] });
  expectFiring(exportRules(answer('6.4s')), aborts(20), { 60: ALL_BURNS });
});
