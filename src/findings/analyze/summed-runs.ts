import { counted } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const summedRuns: Rule<AnalyzeFigures> = {
  id: 'summed-runs',
  check({ promises: { latency, ttft }, summedRuns: summed }): Draft[] {
    if (summed === 0 || (latency ?? ttft)?.verdict !== 'unproven') return [];
    return [
      {
        severity: 'warning',
        message: `The latency of ${counted(summed, 'run')} is only their calls added up, which misses the gaps between calls.`,
        fix: 'Log a start on each call, or a row of kind "run" for the whole.',
      },
    ];
  },
};
