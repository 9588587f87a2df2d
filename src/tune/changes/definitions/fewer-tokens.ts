import { formatCount, quote } from '../../../core/format.js';
import { InputError } from '../../../core/input-error.js';
import type { Model } from '../../replay/models.js';
import type { RecordedFlow } from '../../replay/recorded-flow.js';
import type { RecordedStep } from '../../replay/recorded-step.js';
import { SHARE } from '../arguments.js';
import { shareProposal } from '../candidates.js';
import type { ChangeDefinition } from '../change.js';

type Side = 'input' | 'output';

/** Whether a model's calls show what these tokens cost in time. */
export const hasRate = (model: Model | undefined, side: Side): boolean => (model?.fit?.[side].msPerToken ?? 0) > 0;

/** The model whose speed a change to a step's tokens goes by. */
export function requireModel(verb: string, step: RecordedStep, side: Side, flow: RecordedFlow): Model {
  const model = flow.mainModelOf(step);
  if (model?.fit && step[`${side}Tokens`]) return model;
  throw new InputError(
    `--try ${verb} needs the ${side} tokens of some calls of ${quote(step.name)}, and the ledger has too few`,
    `Log ${side}_tokens, or name its column with --field ${side}_tokens=COLUMN. Without tokens, try speedup.`,
  );
}

/** A change that takes a share off a step's input or output tokens. */
function fewerTokens(verb: string, side: Side, meaning: string): ChangeDefinition {
  const definition: ChangeDefinition = {
    verb,
    meaning,
    example: `${verb} write 30%`,
    target: 'step',
    argument: SHARE,
    needsRuns: false,
    isFree: false,
    apply(plan, { amount }, flow): void {
      requireModel(verb, plan.step, side, flow);
      for (const rung of plan.change(null)) rung[`${side}Factor`] = 1 - amount / 100;
    },
    describe(step, { amount }): string {
      const { p50 = 0, p99 = 0 } = step[`${side}Tokens`] ?? {};
      const less = (tokens: number): string =>
        `${formatCount(Math.round(tokens * (1 - amount / 100)))} instead of ${formatCount(tokens)}`;
      return `The ${side} tokens of ${step.name} would be ${less(p50)} in a usual call, and ${less(p99)} at p99.`;
    },
    propose: (step, flow) =>
      step[`${side}Tokens`] && hasRate(flow.mainModelOf(step), side) ? [shareProposal(definition, step)] : [],
    write: null,
  };
  return definition;
}

export const shorten: ChangeDefinition = fewerTokens('shorten', 'output', 'take this share off the output tokens');
export const trim: ChangeDefinition = fewerTokens('trim', 'input', 'take this share off the input tokens');
