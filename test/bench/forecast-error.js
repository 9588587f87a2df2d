// Measures how far `budget tune --try` is from a true re-run, over random settings of a simulated agent.
//   npm run -s build && node test/bench/forecast-error.js [--settings 12] [--runs 5000,300] [--seed 1]
// With a file of real sessions (see forecast-sessions.js), it runs the held-out test on those instead.
import { parseArgs } from 'node:util';
import { tune } from '../../dist/index.js';
import { PLAIN_AGENT, randomSource, simulate } from '../tune/simulated-agent.js';
import { MODEL_AGENT, simulateModels } from '../tune/simulated-model-agent.js';
import { sessionErrors } from './forecast-sessions.js';

const TRUE_RUNS = 40_000;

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

function randomModelAgent({ between }) {
  const { grand, mini } = MODEL_AGENT.models;
  const varied = (model) => ({
    ...model,
    waitMs: model.waitMs * between(0.5, 2),
    tokensPerSecond: model.tokensPerSecond * between(0.6, 1.6),
  });
  return {
    ...MODEL_AGENT,
    models: { grand: varied(grand), mini: varied(mini) },
    turns: [1, Math.round(between(1, 5))],
    inputTokens: between(4000, 40_000),
    outputTokens: between(100, 600),
    lookupMs: between(150, 700),
    isStreaming: between(0, 1) < 0.5,
    stallRate: between(0.06, 0.15),
    stallMs: between(20_000, 40_000),
    hangRate: between(0.03, 0.08),
  };
}

function modelChangesOf({ between }, agent) {
  const [seconds, percent] = [Math.round(between(5, 9)), 10 * Math.round(between(2, 7))];
  const hedgeMs = 1000 * (agent.isStreaming ? seconds : 2 * seconds);
  const retried = { timeoutMs: 2000, retries: 2 };
  return {
    retry: [['timeout lookup 2s', 'retry lookup 2'], { lookup: retried }],
    hedge: [[`hedge reply ${hedgeMs}ms`, 'hedge lookup 1s'], { reply: { hedgeMs }, lookup: { hedgeMs: 1000 } }],
    firstToken: [
      [`first-token reply ${seconds}s`, 'retry reply 3'],
      { reply: { firstTokenMs: 1000 * seconds, retries: 3 } },
    ],
    swap: [['swap reply mini'], { reply: { model: 'mini' } }],
    shorten: [[`shorten reply ${percent}%`], { reply: { outputFactor: 1 - percent / 100 } }],
    trim: [[`trim reply ${percent}%`], { reply: { inputFactor: 1 - percent / 100 } }],
  };
}

const LADDERS = { agentOf: randomAgent, changesOf, simulate };
const MODELS = { agentOf: randomModelAgent, changesOf: modelChangesOf, simulate: simulateModels };
const given = (more) => (agent) => ({ ...agent, ...more });
const CALM = { stallRate: 0, hangRate: 0 };

const SCENARIOS = [
  ['Independent steps', LADDERS, given({}), ['timeout', 'skip', 'order', 'parallel', 'speedup', 'cap', 'together']],
  ['Steps slow together', LADDERS, given({ together: 0.3 }), ['timeout', 'skip', 'order', 'together']],
  ['Overlapping branches', LADDERS, given({ hasBranch: true }), ['timeout', 'parallel', 'together']],
  ['A rung with a retry', LADDERS, (agent) => withFree(agent, { timeoutMs: 2500, retries: 1 }), ['timeout', 'skip']],
  ['`retry` with a timeout', MODELS, given({ stallRate: 0 }), ['retry']],
  ['`hedge`', MODELS, given({}), ['hedge']],
  ['`hedge`, stalls in spells', MODELS, given({ spellRuns: 25 }), ['hedge']],
  ['`first-token` with retries', MODELS, given({ isStreaming: true, hangRate: 0 }), ['firstToken']],
  ['`swap`', MODELS, given(CALM), ['swap']],
  ['`shorten`', MODELS, given(CALM), ['shorten']],
  ['`trim`', MODELS, given(CALM), ['trim']],
  ['`swap`, `shorten`, `trim` among stalls', MODELS, given({}), ['swap', 'shorten', 'trim']],
  ['Weak: missed calls are twice as slow', LADDERS, given({ hardness: 2 }), ['skip', 'order']],
  ['Weak: a timeout is raised', LADDERS, (agent) => withFree(agent, { timeoutMs: 600 }), ['longer']],
];

function errorOf({ latencyMs, intervalsMs, ttftMs, costUsd }, truth) {
  const [low, high] = intervalsMs.p95;
  const [p50, p95, p99] = ['p50', 'p95', 'p99'].map((key) => latencyMs[key] / truth[key] - 1);
  const firstToken = ttftMs ? ttftMs.p95 / truth.ttftP95 - 1 : null;
  const isCovered = low <= truth.p95 && truth.p95 <= (high ?? Infinity);
  return { p50, p95, p99, firstToken, cost: costUsd / truth.costUsd - 1, isCovered };
}

/** For each size of ledger, the errors of its forecasts. */
async function errorsOf(family, adjust, names, { settings, runs, seed }) {
  const errors = runs.map(() => []);
  for (let i = 0; i < settings; i++) {
    const settingSeed = 1000 * seed + 3 * i;
    const random = randomSource(settingSeed);
    const agent = adjust(family.agentOf(random));
    const changes = family.changesOf(random, agent);
    const ledgers = runs.map((count) => family.simulate(agent, count, settingSeed + 1).rows);
    for (const [texts, config] of names.map((name) => changes[name])) {
      const truth = family.simulate(agent, TRUE_RUNS, settingSeed + 2, config, false);
      for (const [size, records] of ledgers.entries()) {
        errors[size].push(errorOf((await tune({ records }, { design: false, changes: texts })).flows[0].after, truth));
      }
    }
  }
  return errors;
}

function rowOf(name, errors) {
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const median = (key) => {
    const sizes = errors.flatMap((error) => (error[key] === null ? [] : Math.abs(error[key]))).sort((a, b) => a - b);
    return sizes.length > 0 ? percent(sizes[Math.ceil(sizes.length / 2) - 1]) : '';
  };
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
    median('firstToken'),
    median('cost'),
  ];
}

const defaults = { settings: '12', runs: '5000,300', seed: '1' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
  ),
});
const options = {
  settings: Number(values.settings),
  runs: values.runs.split(',').map(Number),
  seed: Number(values.seed),
};
const print = (cells) => console.log(`| ${cells.join(' | ')} |`);

function printHead(head) {
  print(head);
  print(head.map((_, i) => (i === 0 ? '---' : '--:')));
}

if (positionals.length > 0) {
  const { head, rows } = await sessionErrors(positionals[0], options.seed);
  printHead(head);
  rows.forEach(print);
} else {
  const p95 = ['p95 median error', 'p95 worst', 'Within 5%', 'In the interval'];
  const results = [];
  for (const [name, ...scenario] of SCENARIOS) results.push([name, await errorsOf(...scenario, options)]);
  for (const [size, runs] of options.runs.entries()) {
    console.log(`\nFrom ledgers of ${runs} runs:\n`);
    printHead(['Agent or change', 'Forecasts', ...p95, 'p50', 'p99', 'First token', 'Cost']);
    for (const [name, errors] of results) print(rowOf(name, errors[size]));
    print(
      rowOf(
        '**All but the weak**',
        results.flatMap(([name, errors]) => (name.startsWith('Weak') ? [] : errors[size])),
      ),
    );
  }
}
