import { spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Runs a command once under GNU time, which reports its peak memory. Exit code 1 is only a finding. */
function runOnce({ command, stdin }) {
  const input = stdin ? openSync(stdin, 'r') : 'ignore';
  const startedMs = performance.now();
  const { status, stdout, stderr, error } = spawnSync('/usr/bin/time', ['-f', '%M', ...command], {
    stdio: [input, 'pipe', 'pipe'],
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const ms = performance.now() - startedMs;
  if (stdin) closeSync(input);
  if (error || status > 1) throw new Error(`${command.join(' ')} failed: ${error ?? stderr}`);
  return { ms, megabytes: Number(stderr.trim().split('\n').at(-1)) / 1024, stdout };
}

/** The median time and peak memory of each job. They take turns, so that a busy spell hits all alike. */
export function race(jobs, rounds) {
  const results = jobs.map(() => []);
  for (let round = 0; round <= rounds; round++) for (const [i, job] of jobs.entries()) results[i].push(runOnce(job));
  // The first round only warms the file cache.
  return results.map(([first, ...runs]) => ({
    ms: median(runs.map(({ ms }) => ms)),
    megabytes: median(runs.map(({ megabytes }) => megabytes)),
    stdout: first.stdout,
  }));
}

export function printHead(title, columns) {
  console.log(`\n${title}\n\n| ${columns.join(' | ')} |\n|---|${'--:|'.repeat(columns.length - 1)}`);
}

export const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);
export const ratio = (value, peer) => `${(value / peer).toFixed(2)}×`;
export const cost = ({ ms, megabytes }) => `${(ms / 1000).toFixed(2)} s, ${Math.round(megabytes)} MB`;
