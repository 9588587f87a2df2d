import { leastWhole } from '../../../stats/bisect.js';
import type { RecordedStep } from '../../replay/recorded-step.js';
import { COUNT } from '../arguments.js';
import { type Change, type ChangeDefinition, changeOf, type Proposal } from '../change.js';

export const cap: ChangeDefinition = {
  verb: 'cap',
  meaning: 'make at most this many calls a run',
  example: 'cap search 3',
  target: 'step',
  argument: COUNT,
  needsRuns: true,
  isFree: false,
  apply(plan, { amount }): void {
    plan.mostCalls = amount;
  },
  propose(step, { table }): Proposal[] {
    const { name, mostCalls } = step;
    const atMost = (amount: number): Change[] => [changeOf(cap, name, { amount })];
    const usual = usualCalls(step, table.run);
    const choices = Array.from({ length: mostCalls - 1 }, (_, i) => atMost(mostCalls - 1 - i));
    return [{ choices, example: usual < mostCalls ? atMost(usual) : undefined }];
  },
  write: null,
};

/** The number of calls that nine in ten of the runs with this step stay within. */
function usualCalls({ calls, mostCalls }: RecordedStep, runOf: Int32Array): number {
  const runsReaching = new Int32Array(mostCalls + 2);
  for (let i = 0, inRun = 0; i < calls.length; i++) {
    inRun = i > 0 && runOf[calls[i]] === runOf[calls[i - 1]] ? inRun + 1 : 1;
    runsReaching[inRun]++;
  }
  return leastWhole(1, mostCalls, (count) => 10 * runsReaching[count + 1] <= runsReaching[1]);
}
