import { type Attempts, type Flow, stepsOf } from '../core/design.js';
import { DAY_MS } from '../core/duration.js';
import { formatCount, formatMs } from '../core/format.js';
import { InputError, type Location } from '../core/input-error.js';
import { sumOf } from '../core/lists.js';
import { mostAttempts, rulesOf } from './ladder-rules.js';
import { overAllCalls } from './path.js';

export const MOST_DESIGN_BYTES: number = 2 ** 20;
/** Levels of YAML. A group takes two. */
export const MOST_NESTING = 64;
export const MOST_STEPS = 2000;
/** In one run, with every loop at its p95 length. */
export const MOST_CALLS = 100_000;
/** The same with every rung and retry. */
const MOST_ATTEMPTS = 500_000;
export const MOST_RETRIES = 100;
export const MOST_RUNGS = 50;
/** How long a hang lasts unless the design says: the timeout that most model clients have by default. */
export const USUAL_HANG_MS = 600_000;
export const LONGEST_MS: number = 3650 * DAY_MS;

export function checkSteps(flows: readonly Flow[], location?: Location): void {
  const steps = sumOf(flows, (flow) => stepsOf(flow.steps).length);
  if (steps <= MOST_STEPS) return;
  const problem = `the design has ${formatCount(steps)} steps, and the limit is ${formatCount(MOST_STEPS)}`;
  throw new InputError(problem, 'Use `times` for steps that repeat.', location);
}

export function checkCalls({ steps, locations }: Flow): void {
  for (const [what, count, most] of [
    ['calls', overAllCalls(steps, () => 1), MOST_CALLS],
    ['attempts', overAllCalls(steps, (step) => mostAttempts(rulesOf(step))), MOST_ATTEMPTS],
  ] as const) {
    if (count <= most) continue;
    const problem = `a run could make ${formatCount(count)} ${what}, and the limit is ${formatCount(most)}`;
    throw new InputError(problem, 'Lower the counts; those of nested groups and retries multiply.', locations.flow);
  }
}

/** Refuses a p50 and p95 that no distribution has. `prefix` is what the user typed before `p50`. */
export function checkLatency({ p50Ms, p95Ms }: Attempts, prefix: string, location?: Location): void {
  if (p50Ms === undefined || p95Ms === undefined) return;
  if (p50Ms > p95Ms) {
    const problem = `${prefix}p50 ${formatMs(p50Ms)} is above ${prefix}p95 ${formatMs(p95Ms)}`;
    throw new InputError(problem, 'The p50 is the usual call and the p95 the slow one: swap them.', location);
  }
  if (p50Ms === 0 && p95Ms > 0) {
    throw new InputError(`${prefix}p50 is zero while ${prefix}p95 is not`, 'Give it a time above zero.', location);
  }
}
