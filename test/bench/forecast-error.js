// Measures how far `budget tune --try` is from a true re-run, over random settings of a simulated agent.
//   npm run -s build && node test/bench/forecast-error.js [--settings 12] [--runs 5000] [--seed 1]
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { PLAIN_AGENT, randomSource, simulate } from '../tune/simulated-agent.js';

const BIN = fileURLToPath(new URL('../../bin/budget.js', import.meta.url));
const TRUE_RUNS = 60_000;

function randomAgent({ between }) {
  const rung = (provider, hitRate, hangRate, costUsd) => ({
    provider,
    ms: between(200, 900),
    hitRate,
    hangRate,
    hangMs: between(3000, 15_000),
    costUsd,
  });
  const mostFetches = Math.round(between(2, 6));
  return {
    ...PLAIN_AGENT,
    planMs: between(300, 1500),
    writeMs: between(600, 3000),
    fetchMs: between(150, 700),
    spread: between(0.2, 0.6),
    gapMs: Math.round(between(0, 40)),
    searches: [1, Math.round(between(1, 5))],
    fetches: [2, mostFetches],
    rungs: [
      rung('free', between(0.3, 0.85), between(0, 0.15), 0),
      rung('spare', between(0.3, 0.7), between(0, 0.02), 0),
      rung('paid', between(0.97, 1), 0, 0.005),
    ],
  };
}

const withFree = (agent, more) => ({ ...agent, rungs: agent.rungs.with(0, { ...agent.rungs[0], ...more }) });

/** Each change as `--try` takes it, and as the agent is configured to make it. */
function changesOf({ between }) {
  const ms = Math.round(between(4, 15)) * 100;
  const timeout = [[`timeout search/free ${ms}ms`], { timeoutsMs: { free: ms } }];
  const parallel = [['parallel fetch'], { isParallel: true }];
  const speedup = [['speedup write 30%'], { writeFactor: 0.7 }];
  return {
    timeout,
    skip: [['skip search/free'], { order: ['spare', 'paid'] }],
    order: [['order search paid,free,spare'], { order: ['paid', 'free', 'spare'] }],
    parallel,
    speedup,
    cap: [['cap search 2'], { mostSearches: 2 }],
    together: [
      [timeout, parallel, speedup].flatMap(([texts]) => texts),
      { ...timeout[1], ...parallel[1], ...speedup[1] },
    ],
    longer: [['timeout search/free 2s'], { timeoutsMs: { free: 2000 } }],
  };
}

const EVERY_CHANGE = ['timeout', 'skip', 'order', 'parallel', 'speedup', 'cap', 'together'];
const SCENARIOS = [
  ['Independent steps', (agent) => agent, EVERY_CHANGE],
  ['Steps slow together', (agent) => ({ ...agent, together: 0.3 }), ['timeout', 'skip', 'order', 'together']],
  ['Overlapping branches', (agent) => ({ ...agent, hasBranch: true }), ['timeout', 'parallel', 'together']],
  ['A rung with a retry', (agent) => withFree(agent, { timeoutMs: 2500, retries: 1 }), ['timeout', 'skip']],
  ['Weak: missed calls are twice as slow', (agent) => ({ ...agent, hardness: 2 }), ['skip', 'order']],
  ['Weak: a timeout is raised', (agent) => withFree(agent, { timeoutMs: 600 }), ['longer']],
];

function forecast(ledger, changes) {
  const args = [BIN, 'tune', '-', '--json', '--fail-on', 'never', ...changes.flatMap((change) => ['--try', change])];
  return JSON.parse(
    execFileSync(process.execPath, args, { input: ledger, cwd: fileURLToPath(new URL('.', import.meta.url)) }),
  ).flows[0].after;
}

function errorsOf(adjust, names, { settings, runs, seed }) {
  return Array.from({ length: settings }, (_, i) => {
    const settingSeed = 1000 * seed + 3 * i;
    const random = randomSource(settingSeed);
    const agent = adjust(randomAgent(random));
    const changes = changesOf(random);
    const ledger = simulate(agent, runs, settingSeed + 1)
      .rows.map((row) => JSON.stringify(row))
      .join('\n');
    return names.map((name) => {
      const truth = simulate(agent, TRUE_RUNS, settingSeed + 2, changes[name][1], false);
      const { latencyMs, intervalsMs, costUsd } = forecast(ledger, changes[name][0]);
      const [low, high] = intervalsMs.p95;
      const off = (key) => latencyMs[key] / truth[key] - 1;
      const isCovered = low <= truth.p95 && truth.p95 <= (high ?? Infinity);
      return { p50: off('p50'), p95: off('p95'), p99: off('p99'), cost: costUsd / truth.costUsd - 1, isCovered };
    });
  }).flat();
}

function rowOf(name, errors) {
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const sizes = (key) => errors.map((error) => Math.abs(error[key])).sort((a, b) => a - b);
  const median = (key) => percent(sizes(key)[Math.ceil(errors.length / 2) - 1]);
  const count = (holds) => `${Math.round((100 * errors.filter(holds).length) / errors.length)}%`;
  const worst = errors.reduce((most, { p95 }) => (Math.abs(p95) > Math.abs(most) ? p95 : most), 0);
  const p95 = [
    median('p95'),
    `${worst > 0 ? '+' : ''}${percent(worst)}`,
    count((error) => Math.abs(error.p95) <= 0.05),
  ];
  return [
    name,
    errors.length,
    ...p95,
    count(({ isCovered }) => isCovered),
    median('p50'),
    median('p99'),
    median('cost'),
  ];
}

const defaults = { settings: '12', runs: '5000', seed: '1' };
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
  ),
});
const options = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, Number(value)]));
const head = [
  'Agent',
  'Forecasts',
  'p95 median error',
  'p95 worst',
  'Within 5%',
  'In the interval',
  'p50',
  'p99',
  'Cost',
];
const print = (cells) => console.log(`| ${cells.join(' | ')} |`);
print(head);
print(head.map((_, i) => (i === 0 ? '---' : '--:')));
for (const [name, adjust, names] of SCENARIOS) print(rowOf(name, errorsOf(adjust, names, options)));
