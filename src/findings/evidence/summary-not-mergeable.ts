import { counted } from '../../core/format.js';
import type { CheckedInput, Remark } from '../rule.js';

export function summaryNotMergeable({ families = [] }: CheckedInput): Remark[] {
  return families
    .filter(({ summaries }) => summaries > 0)
    .map(({ name, summaries, isPromised }) => ({
      // The replicas that are left out may be the slow ones.
      severity: isPromised ? 'error' : 'warning',
      message: `${name} is a summary in ${counted(summaries, 'series', 'series')}, left out here: quantiles of replicas cannot be averaged or merged.`,
      fix: 'Record it as a histogram on every replica.',
    }));
}
