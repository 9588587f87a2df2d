import { unprovenDraft } from '../analyze/too-few-runs.js';
import type { Draft, Rule } from '../rule.js';
import type { TuneFigures } from './figures.js';

export const tooFewRuns: Rule<TuneFigures> = {
  id: 'too-few-runs',
  check({ flow, promise }): Draft[] {
    if (promise?.verdict !== 'unproven' || !promise.withinChance) return [];
    return [{ ...unprovenDraft(promise, flow.percentile), location: flow.locations.budget }];
  },
};
