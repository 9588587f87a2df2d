// What one call through the runtime costs, beside cockatiel doing the same job: npm run bench:runtime
// Each call has a timeout, a retry and a fallback. The providers answer at once, so all that is timed is overhead.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fallback, handleAll, retry, TimeoutStrategy, timeout, wrap } from 'cockatiel';
import { openBudget } from '../../dist/runtime.js';
import { printHead, printRow, ratio } from './measure.js';

const [AT_ONCE, ROUNDS] = [50, 5];
const MEMORY_CALLS = 1_000_000;
const RUNGS = [
  { provider: 'free', timeout: '1s', retries: 1 },
  { provider: 'paid', timeout: '1s' },
];
const DESIGN = {
  flows: { answer: { steps: [{ tool: 'search', ladder: 'web' }] } },
  ladders: { web: { rungs: RUNGS } },
};

const DOWN = new Error('down');
const answering = async ({ signal }) => (signal.aborted ? null : 'answer');
const JOBS = {
  'Answers at once, ten calls a run': { free: answering, callsPerRun: 10, calls: 100_000 },
  'Answers at once, one call a run': { free: answering, callsPerRun: 1, calls: 100_000 },
  'Two errors and the fallback, ten calls a run': { free: () => Promise.reject(DOWN), callsPerRun: 10, calls: 20_000 },
};

async function makeCalls(count, call) {
  for (let made = 0; made < count; made++) if ((await call()) !== 'answer') throw new Error('A call got no answer');
}

/** cockatiel logs nothing. By default it also aborts each signal on return, which the runtime does not. */
function cockatiel({ free, callsPerRun }, abortOnReturn) {
  const limit = timeout(1000, { strategy: TimeoutStrategy.Aggressive, abortOnReturn });
  const policy = wrap(
    fallback(handleAll, () => limit.execute(answering)),
    retry(handleAll, { maxAttempts: 1 }),
    limit,
  );
  return { callsPerRun, run: () => makeCalls(callsPerRun, () => policy.execute(free)) };
}

async function runtime({ free, callsPerRun }, ledger) {
  const budget = await openBudget({ design: DESIGN, ledger });
  const work = (run) => makeCalls(callsPerRun, () => run.call('search', { free, paid: answering }));
  return { callsPerRun, run: () => budget.run('answer', work), flush: budget.flush };
}

const PEERS = {
  runtime,
  cockatiel: (job) => cockatiel(job, true),
  'cockatiel without abortOnReturn': (job) => cockatiel(job, false),
};

async function repeat({ run, callsPerRun, flush }, calls) {
  async function keepRunning() {
    for (let made = 0; made < calls / AT_ONCE; made += callsPerRun) await run();
  }
  await Promise.all(Array.from({ length: AT_ONCE }, keepRunning));
  await flush?.();
}

/** Microseconds of CPU time for a call, in all threads, so that writing the ledger counts. */
async function time(peerName, job, ledger) {
  const peer = await PEERS[peerName](JOBS[job], ledger);
  const { calls } = JOBS[job];
  // The first calls only warm the compiler up.
  await repeat(peer, calls / 2);
  const before = process.cpuUsage();
  await repeat(peer, calls);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / calls;
}

/** Megabytes of heap and buffers in use after each quarter of a million calls. */
async function memory(ledger) {
  const [peer, megabytes] = [await runtime({ free: answering, callsPerRun: 1 }, ledger), []];
  for (let part = 0; part < 4; part++) {
    await repeat({ ...peer, flush: undefined }, MEMORY_CALLS / 4);
    globalThis.gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    megabytes.push((heapUsed + arrayBuffers) / 2 ** 20);
  }
  await peer.flush();
  return megabytes;
}

/** Takes one measurement in a process of its own, and refuses it if the ledger lost a row. */
function measure(...args) {
  const folder = mkdtempSync(join(tmpdir(), 'budget-bench-'));
  const ledger = join(folder, 'ledger.jsonl');
  try {
    const printed = execFileSync(process.execPath, [
      '--expose-gc',
      '--no-warnings',
      fileURLToPath(import.meta.url),
      ...args,
      ledger,
    ]);
    const isLogged = args[0] === 'memory' || args[1] === 'runtime';
    if (isLogged && readFileSync(ledger).includes('dropped_rows')) throw new Error('The ledger dropped rows');
    return JSON.parse(printed);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function report() {
  const names = Object.keys(PEERS);
  printHead('CPU time of one call', ['Call', ...names]);
  for (const job of Object.keys(JOBS)) {
    // The peers take turns, so that a busy spell hits all alike.
    const rounds = Array.from({ length: ROUNDS }, () => names.map((name) => measure('time', name, job)));
    const [own, ...others] = names.map((_, i) => rounds.map((round) => round[i]).sort((a, b) => a - b)[ROUNDS >> 1]);
    printRow(job, `${own.toFixed(1)} µs`, ...others.map((us) => `${us.toFixed(1)} µs (runtime ${ratio(own, us)})`));
  }
  printHead('Memory in use', ['Calls', '250,000', '500,000', '750,000', '1,000,000']);
  printRow('runtime', ...measure('memory').map((megabytes) => `${megabytes.toFixed(1)} MB`));
}

const [task, ...args] = process.argv.slice(2);
if (task) console.log(JSON.stringify(await { time, memory }[task](...args)));
else report();
