import { unprovenDraft } from '../analyze/too-few-runs.js';
import type { Draft, Rule } from '../rule.js';
import { aboutAgent, aboutPromise, type MetricFigures } from './figures.js';

export const tooFewRuns: Rule<MetricFigures> = {
  id: 'too-few-runs',
  check(figures): Draft[] {
    const { promise, percentile } = figures.metric;
    if (promise?.doubt !== 'too-few-runs') return [];
    return [{ ...aboutAgent(unprovenDraft(promise, percentile), promise.agent), ...aboutPromise(figures) }];
  },
};

export const summedRuns: Rule<MetricFigures> = {
  id: 'summed-runs',
  check(figures): Draft[] {
    if (figures.metric.promise?.doubt !== 'summed-runs') return [];
    return [
      {
        severity: 'warning',
        ...aboutPromise(figures),
        message: 'These runs were exported as their calls added up, which misses the gaps between the calls.',
        fix: 'Log a start on each row of the ledger, or a row for the whole run, and export again.',
      },
    ];
  },
};
