import { stepsOf } from '../../core/design.js';
import type { Finding } from '../../core/finding.js';
import { LADDER_RULES } from '../ladder/rules.js';
import { judge, type Rule } from '../rule.js';
import { costOverBudget } from './cost-over-budget.js';
import { failedRuns } from './failed-runs.js';
import type { PlanFigures } from './figures.js';
import { infeasibleChain } from './infeasible-chain.js';
import { noBudget } from './no-budget.js';
import { noData } from './no-data.js';
import { overBudget } from './over-budget.js';
import { stepOverLineItem } from './step-over-line-item.js';
import { tightChain } from './tight-chain.js';
import { ttftOverBudget } from './ttft-over-budget.js';

const PLAN_RULES: readonly Rule<PlanFigures>[] = [
  infeasibleChain,
  tightChain,
  overBudget,
  failedRuns,
  ttftOverBudget,
  costOverBudget,
  stepOverLineItem,
  noData,
  noBudget,
];

export function judgePlan(figures: PlanFigures): Finding[] {
  const { flow, steps, verdict, name } = figures;
  const ofLadders = stepsOf(flow.steps).flatMap(({ name: step, ladder }, i) =>
    ladder
      ? judge(LADDER_RULES, { step, ladder, lineItemMs: steps[i].lineItemMs, isTight: verdict === 'tight' }, name)
      : [],
  );
  // A step that stands twice in a flow would say the same thing twice.
  const distinct = new Map(ofLadders.map((finding) => [JSON.stringify(finding), finding]));
  return [...judge(PLAN_RULES, figures, name), ...distinct.values()];
}
