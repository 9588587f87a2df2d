import { formatCount, quote } from '../../../core/format.js';
import { InputError } from '../../../core/input-error.js';
import type { Model } from '../../replay/models.js';
import { MODEL } from '../arguments.js';
import { type ChangeDefinition, changeOf, type Proposal } from '../change.js';
import { hasRate, requireModel } from './fewer-tokens.js';

/** Unasked, only the most used models are tried. */
const MOST_MODELS = 6;

export const swap: ChangeDefinition = {
  verb: 'swap',
  meaning: 'use another model that the ledger shows',
  example: 'swap write gpt-4o-mini',
  target: 'step',
  argument: MODEL,
  needsRuns: false,
  isFree: false,
  apply(plan, { names: [name] }, flow): void {
    const { step } = plan;
    if (step.kind !== 'model') {
      throw new InputError(`--try swap takes a model step, and ${quote(step.name)} is a ${step.kind}`, 'Try speedup.');
    }
    requireModel('swap', step, 'output', flow);
    const model = flow.ledger.models.all.get(name);
    if (!model?.fit) {
      const problem = `the ledger has too few calls of ${quote(name)} with token counts to tell its speed`;
      throw new InputError(problem, 'Send it some more calls, with answers of different lengths.');
    }
    // The fallbacks of a ladder stay what they are.
    for (const rung of plan.change(step.ladder[0]?.provider ?? null)) rung.model = model;
  },
  describe(step, { names: [name] }, flow): string {
    const [from, to] = [flow.mainModelOf(step), flow.ledger.models.all.get(name)];
    const speed = (model?: Model): string => formatCount(Math.round(1000 / (model?.fit?.output.msPerToken ?? 1)));
    return hasRate(from, 'output') && hasRate(to, 'output')
      ? `${name} writes ${speed(to)} tokens a second, where ${from?.name} in ${step.name} writes ${speed(from)}.`
      : `${name} would take the place of ${from?.name} in ${step.name}.`;
  },
  propose(step, flow): Proposal[] {
    const present = step.kind === 'model' && step.outputTokens ? flow.mainModelOf(step) : undefined;
    if (!hasRate(present, 'output')) return [];
    return [...flow.ledger.models.all.values()]
      .filter((model) => model !== present && hasRate(model, 'output'))
      .slice(0, MOST_MODELS)
      .map(({ name }) => [changeOf(swap, step.name, { names: [name] })])
      .map((changes) => ({ choices: [changes], example: changes }));
  },
  write: null,
};
