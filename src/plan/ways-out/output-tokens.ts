import { type Attempts, type Step, stepsOf } from '../../core/design.js';
import type { WaysOut } from '../../core/reports/plan.js';
import { longestPath } from '../../design/path.js';
import { writingMs } from '../../design/stated-latency.js';
import { leastWhole } from '../../stats/bisect.js';
import { type ModelledStep, modelIn } from '../model/call-model.js';
import { type FlowModel, withChangedSteps } from '../model/flow-model.js';
import { neededMs } from '../simulate/predict-runs.js';
import { confirmed } from './longest-loop.js';

/** The most tokens that the step which writes longest may write, if every one of its calls writes that many. */
export function fewerTokens(model: FlowModel, budgetMs: number): Pick<WaysOut, 'maxOutputTokens' | 'writingStep'> {
  const { steps } = model.flow;
  const stated = stepsOf(steps).filter((step) => writersOf(step).length > 0);
  const timeOf = ({ name }: Step): number =>
    longestPath(steps, (step) => {
      const writing = step.name === name ? writersOf(step).at(0)?.writing : undefined;
      return writing ? writingMs(writing, writing.tokens.p95) : 0;
    });
  const [longest] = stated.map((step) => ({ step, ms: timeOf(step) })).sort((a, b) => b.ms - a.ms);
  if (!longest) return { maxOutputTokens: null, writingStep: null };
  const { name } = longest.step;
  const fits = (tokens: number, precision: 'full' | 'search'): boolean => {
    const changed = withChangedSteps(model, (step) => (step.name === name ? writingOnly(step, tokens) : null));
    return neededMs(changed.flow.steps, changed, precision) <= budgetMs;
  };
  const now = Math.ceil(Math.max(...writersOf(longest.step).map(({ writing }) => writing?.tokens.p95 ?? 0)));
  const most = confirmed(leastWhole(1, now, (tokens) => !fits(tokens, 'search')) - 1, (tokens) => fits(tokens, 'full'));
  return most > 0 ? { maxOutputTokens: most, writingStep: name } : { maxOutputTokens: null, writingStep: null };
}

/** The step and its rungs, as far as tokens decide their time. Measurements and stated latencies beat tokens. */
function writersOf(step: Step): Attempts[] {
  const { designed } = step as ModelledStep;
  const all = modelIn(step).record ? [] : [designed, ...(designed.ladder?.rungs ?? [])];
  return all.filter(({ writing, p95Ms }) => writing && p95Ms === undefined);
}

function writingOnly(step: Step, tokens: number): Step {
  const cut = <Writer extends Attempts>(writer: Writer): Writer => ({
    ...writer,
    writing: writer.writing && { ...writer.writing, tokens: { p50: tokens, p95: tokens } },
  });
  return { ...cut(step), ladder: step.ladder && { ...step.ladder, rungs: step.ladder.rungs.map(cut) } };
}
