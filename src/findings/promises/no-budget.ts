import { isPromised } from '../../checks/check.js';
import type { CheckedFlow, Remark } from '../rule.js';

export function noBudget({ flow, checks, needsPromise, plan }: CheckedFlow, isGate: boolean): Remark[] {
  if (!needsPromise || checks.some(isPromised)) return [];
  return [
    {
      severity: isGate ? 'error' : 'warning',
      location: flow.locations.flow,
      message: `There is no budget to hold ${plan ? 'this design' : 'these runs'} against, so nothing was checked.`,
      fix: 'Say what you promise your users, like --budget 10s, or set `budget` in budget.yaml.',
    },
  ];
}
