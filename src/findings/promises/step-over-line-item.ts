import type { Check } from '../../checks/check.js';
import { causeFix } from '../../core/causes.js';
import { formatMs, timeAndLimit } from '../../core/format.js';
import type { Cause, StepFigures } from '../../core/reports/analyze.js';
import type { ReplayFixer } from '../../tune/fixes.js';
import { replayedFix } from '../fixes.js';
import { type CheckedFlow, type Fix, minorSteps, missed, type Remark, severityOf } from '../rule.js';
import { bucketsOverText } from '../wording.js';

const FASTER = {
  model: 'Use a faster model or ask for less output',
  tool: 'Cache it or use a faster provider',
  queue: 'Add workers',
} as const;

export function stepOverLineItem(checked: CheckedFlow): Remark[] {
  const steps = new Map(checked.measured?.analysis.steps.map((step) => [step.name, step]));
  const isMinor = minorSteps(checked);
  const shareOf = ({ step = '' }: Check): number => steps.get(step)?.timeShare ?? 0;
  return missed(checked, 'line-item')
    .filter(({ step = '', isAdvisory }) => !(isAdvisory && isMinor(step)))
    .sort((a, b) => shareOf(b) - shareOf(a))
    .map((check) => {
      const { step: name = '', evidence, measured: p95Ms, limit } = check;
      const step = steps.get(name);
      const lost = step?.isLadder ? `, with ${formatMs(step.fallThroughMs)} a call lost to fall-through` : '';
      const [p95, lineItem] = timeAndLimit(p95Ms, limit);
      const message = evidence
        ? `${bucketsOverText(evidence, limit, 'call')}, its line item.`
        : `Its p95 is ${p95} against a line item of ${lineItem}${lost}.`;
      return {
        severity: severityOf(check),
        check,
        message,
        fix: fixOf(check, step, checked.measured?.analysis.slowRuns?.causes[0]),
        replay: (fixer) => replayed(checked, check, fixer),
      };
    });
}

/** The best change of the step's settings, if that brings it within its line item. */
function replayed(checked: CheckedFlow, { step, limit }: Check, fixer: ReplayFixer): Fix | null {
  const forecast = fixer.best(step);
  const p95Ms = forecast?.steps.find((changed) => changed.step === step)?.afterMs?.p95;
  if (!forecast || p95Ms === undefined || p95Ms > (limit ?? 0)) return null;
  return replayedFix(checked, forecast, `its p95 is ${formatMs(p95Ms)}`);
}

function fixOf({ limit, isAdvisory }: Check, step: StepFigures | undefined, cause: Cause | undefined): string {
  if (!step) return `Make it faster, or ${isAdvisory ? 'fix its line item with' : 'raise its'} \`budget\`.`;
  const orMore = ', or give it more of the budget.';
  if (step.isLadder) return `Cap its early rungs${orMore}`;
  if (step.kind === 'queue' || (step.latencyMs?.p50 ?? 0) > (limit ?? 0)) return FASTER[step.kind] + orMore;
  if (cause?.step === step.name && cause.kind !== 'more-calls') return `Its median fits. ${causeFix(cause)}`;
  return `Its median fits: shorten its slowest calls${orMore}`;
}
