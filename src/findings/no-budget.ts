import type { Draft, Rule } from './rule.js';

export interface GateFigures {
  /** Whether a promise or a baseline was held against the measurements. */
  isChecked: boolean;
  /** Whether the run plainly guards a pipeline. */
  isGate: boolean;
}

export const noBudget: Rule<GateFigures> = {
  id: 'no-budget',
  check({ isChecked, isGate }): Draft[] {
    if (isChecked) return [];
    return [
      {
        severity: isGate ? 'error' : 'warning',
        message: 'There is no budget to hold these runs against, so nothing was checked.',
        fix: 'Say what you promise your users, like --budget 10s, or set `budget` in budget.yaml.',
      },
    ];
  },
};
