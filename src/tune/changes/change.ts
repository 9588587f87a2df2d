import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { RecordedStep } from '../replay/recorded-step.js';
import type { StepPlan } from '../replay/step-plan.js';

/** A change to an agent, such as `timeout search/free 800ms`. */
export interface Change {
  definition: ChangeDefinition;
  step: string;
  /** Null stands for all of the step's. */
  provider: string | null;
  /** Milliseconds, percent or a count; 0 where the change takes none. */
  amount: number;
  /** The names that follow the step, such as the providers of `order`. */
  names: string[];
}

/** All that there is to say about one kind of change. */
export interface ChangeDefinition {
  verb: string;
  /** For the help text. */
  meaning: string;
  /** Shown when the change is misspelt. */
  example: string;
  /** Whether it names a step, a rung of a step, or either. */
  target: 'step' | 'rung' | 'either';
  /** How the text after the target is parsed and printed. */
  argument: ChangeArgument;
  /** Whether it rearranges a run, and so means nothing for calls without a run id. */
  needsRuns: boolean;
  /** Whether it is mere configuration. The others take work, or change what the agent says. */
  isFree: boolean;
  /** Throws an `InputError` where the ledger cannot forecast the change. */
  apply(plan: StepPlan, change: Change, flow: RecordedFlow): void;
  /** What a change that is not free comes to for a usual call, as a sentence. */
  describe?(step: RecordedStep, change: Change, flow: RecordedFlow): string;
  /** What the search is to try on a step. */
  propose(step: RecordedStep, flow: RecordedFlow): Proposal[];
  /** Null where no file of settings can carry the change out. */
  write: ((editor: StepEditor, change: Change) => void) | null;
}

export interface ChangeArgument {
  /** For the help text, like `800ms`. */
  usage: string;
  /** Splits the text after the verb into its names and, if it has one, its amount. */
  pattern: RegExp;
  /** Gives the amount, or says what is wrong with it. */
  parse(text: string): number | { problem: string };
  print(change: Change, spell: (name: string) => string): string;
  /** What the names after the step are, if there are any. */
  names?: 'providers' | 'model';
}

/** The ways to set one thing, from the gentlest to the strongest. A choice may be several changes that only help together. */
export interface Proposal {
  choices: Change[][];
  /** The choice to show where there is no budget to reach. */
  example?: Change[];
}

export type LimitKey = 'timeoutMs' | 'firstTokenTimeoutMs' | 'hedgeMs' | 'retries';

/** One step's settings, wherever they are kept. A null provider stands for all of the step's. */
export interface StepEditor {
  set(provider: string | null, key: LimitKey, value: number): void;
  remove(provider: string): void;
  /** Puts these rungs first. */
  reorder(providers: string[]): void;
}

export function changeOf(
  definition: ChangeDefinition,
  step: string,
  { provider = null, amount = 0, names = [] }: Partial<Pick<Change, 'provider' | 'amount' | 'names'>> = {},
): Change {
  return { definition, step, provider, amount, names };
}

/** Whether two changes set the same thing. */
export function collide(a: Change, b: Change): boolean {
  return a.definition === b.definition && a.step === b.step && a.provider === b.provider;
}

/** The order in which changes are made: one to a single rung comes last, so that it beats one to the whole step. */
export function generalFirst(changes: readonly Change[]): Change[] {
  return changes.toSorted((a, b) => Number(a.provider !== null) - Number(b.provider !== null));
}

/** A text that is equal for equal changes. */
export function keyOf({ definition, step, provider, amount, names }: Change): string {
  return JSON.stringify([definition.verb, step, provider, amount, names]);
}
