import { execFile } from 'node:child_process';
import { BIN, folderWith } from '../support/cli.js';

export const RUN = 'gen_ai_invoke_agent_duration_seconds';
export const BOUNDS = [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8, 25.6, 51.2, 102.4, 204.8, 409.6];

/** One series as text. `runs` maps a duration, in the metric's unit, to how many runs took it. */
export function scrape(runs, { name = RUN, labels = '', bounds = BOUNDS, created = undefined, time = '' } = {}) {
  const atMost = (le) =>
    Object.entries(runs).reduce((sum, [value, n]) => sum + (le === '+Inf' || +value <= le ? n : 0), 0);
  const own = labels && `${labels},`;
  return (
    [...bounds, '+Inf'].map((le) => `${name}_bucket{${own}le="${le}"} ${atMost(le)}${time && ` ${time}`}\n`).join('') +
    (created ? `${name}_created{${labels}} ${created}\n` : '')
  );
}

/** As `budget`, but leaves this process free to answer requests. */
export function budgetAsync(args, { files = {}, env = {} } = {}) {
  return new Promise((resolve) => {
    const options = { cwd: folderWith(files), env: { ...process.env, ...env } };
    execFile(process.execPath, [BIN, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}
