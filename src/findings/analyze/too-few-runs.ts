import { counted, formatCount } from '../../core/format.js';
import type { PromiseResult } from '../../core/reports/analyze.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const tooFewRuns: Rule<AnalyzeFigures> = {
  id: 'too-few-runs',
  check({ flow, promises: { latency, ttft }, baseline, runs }): Draft[] {
    const isOpen = (result: PromiseResult | null): result is PromiseResult =>
      result?.verdict === 'unproven' && result.withinChance;
    const drafts: Draft[] = [];
    if (isOpen(latency)) drafts.push({ ...unprovenDraft(latency, flow.percentile), location: flow.locations.budget });
    else if (isOpen(ttft))
      drafts.push({ ...unprovenDraft(ttft, flow.percentile), promise: 'ttft', location: flow.locations.ttft });
    if (baseline?.runsNeeded) {
      drafts.push({
        severity: 'warning',
        message: `${counted(runs?.count ?? 0, 'run')} against a baseline of ${formatCount(baseline.runs)} could hide a slowdown of 30%.`,
        fix: `Record about ${counted(baseline.runsNeeded, 'run')} on each side.`,
      });
    }
    return drafts;
  },
};

/** Why a promise that is not missed is not proven either. */
export function unprovenDraft(
  { runs, over, runsToSettle }: Pick<PromiseResult, 'runs' | 'over' | 'runsToSettle'>,
  percentile: number,
): Draft {
  return {
    severity: 'warning',
    message: `${formatCount(over)} of ${counted(runs, 'run')} took too long, which does not yet show at 95% confidence that p${percentile} holds.`,
    fix: runsToSettle
      ? `Record about ${counted(runsToSettle - runs, 'more run')} (${formatCount(runsToSettle)} in all).`
      : 'It is too near the line for more runs to tell: make the runs faster, or the promise longer.',
  };
}
