import { isSummed } from '../../analysis/promises.js';
import { counted } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { TuneFigures } from './figures.js';

export const summedRuns: Rule<TuneFigures> = {
  id: 'summed-runs',
  check({ flowRuns, promise }): Draft[] {
    if (promise?.verdict !== 'unproven') return [];
    const summed = flowRuns.counted.filter((run) => isSummed(flowRuns, run)).length;
    if (summed === 0) return [];
    const message = `The calls of ${counted(summed, 'run')} are only added up, so no figure here has the gaps between them.`;
    return [{ severity: 'warning', message, fix: 'Log a start on each call, or a row of kind "run" for the whole.' }];
  },
};
