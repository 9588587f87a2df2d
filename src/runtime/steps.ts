import { type DesignNode, type Flow, type Step, stepsOf } from '../core/design.js';
import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { groupBy } from '../core/lists.js';
import { type CallRules, rulesOf, worstCaseMs } from '../design/ladder-rules.js';
import { didYouMean } from '../stats/nearest-name.js';
import type { RungWork, Work } from './types.js';

export interface RuledStep extends CallRules {
  step: Step;
}

/** An uncaught error shows only its message, so the remedy is part of that. */
export function misuse(problem: string, fix: string): InputError {
  return new InputError(`${problem}. ${fix}`, fix);
}

export function unknownName(owner: string, what: string, name: unknown, names: Iterable<string>): InputError {
  return misuse(`${owner} has no ${what} ${quote(String(name))}`, didYouMean(String(name), [...names]));
}

/**
 * A flow's steps by name. A step may stand more than once, with other limits each time. Its calls then take those lines
 * in turn, and the last line serves for the rest. Where a loop of varying length hides which line a call belongs to,
 * every call gets the line that allows the most time, so that no call is cut off sooner than the design says.
 */
export function stepsByName({ steps }: Flow): Map<string, RuledStep[]> {
  const ruled = stepsOf(steps).map((step): RuledStep => ({ step, ...rulesOf(step) }));
  const byName = groupBy(ruled, ({ step }) => step.name);
  const longestMs = (line: RuledStep): number => worstCaseMs(line) ?? Number.MAX_VALUE;
  for (const [name, lines] of byName) {
    if (lines.length === 1) continue;
    byName.set(name, inOrderOfCalls(steps, lines) ?? lines.sort((a, b) => longestMs(b) - longestMs(a)).slice(0, 1));
  }
  return byName;
}

/** The line of each call in one run. Null if their number varies. */
function inOrderOfCalls(nodes: readonly DesignNode[], lines: RuledStep[]): RuledStep[] | null {
  const order: RuledStep[][] = [];
  for (const node of nodes) {
    const turn =
      node.type === 'step' ? lines.filter(({ step }) => step === node) : inOrderOfCalls(node.children, lines);
    if (turn?.length === 0) continue;
    if (turn === null || node.times.p50 !== node.times.p95) return null;
    for (let count = 0; count < node.times.p50; count++) order.push(turn);
  }
  return order.flat();
}

/** Every rung must have its function before the first is tried, so that a slip shows before the day of an outage. */
export function checkWork({ step, rungs }: RuledStep, work: Work | RungWork): void {
  if (typeof work === 'function') return;
  if (typeof work !== 'object' || work === null || work instanceof Promise)
    throw misuse(`the call of ${quote(step.name)} has no function`, 'Pass a function that starts the work.');
  if (!step.ladder)
    throw misuse(`the step ${quote(step.name)} has no ladder`, 'Give it one in the design, or pass one function.');
  const missing = rungs.find(({ provider }) => typeof work[provider] !== 'function');
  if (!missing) return;
  const providers = rungs.map(({ provider }) => provider);
  const strays = Object.keys(work).filter((name) => !providers.includes(name));
  const problem = `the call of ${quote(step.name)} has no function for the rung ${quote(missing.provider)}`;
  if (strays.length === 0) throw misuse(problem, 'Add one, or take the rung out of the ladder.');
  const unknown = `${problem}, and its ladder has no rung ${strays.map(quote).join(' or ')}`;
  throw misuse(unknown, `Did you mean ${quote(missing.provider)}?`);
}
