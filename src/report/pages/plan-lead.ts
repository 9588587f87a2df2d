import type { Finding, FindingId } from '../../core/finding.js';
import { counted, formatMs, formatShare, listed } from '../../core/format.js';
import { namesOf } from '../../core/lists.js';
import type { FlowPlan, PlannedStep, PlanVerdict } from '../../core/reports/plan.js';
import { type Block, facts, type Tone } from '../page.js';
import { againstText, flowPrefix } from '../wording.js';

const TONES: Record<PlanVerdict, Tone> = {
  fits: 'good',
  tight: 'warn',
  open: 'warn',
  unproven: 'warn',
  infeasible: 'bad',
};

const TIMEOUT_FAULTS: FindingId[] = ['rung-without-timeout', 'rung-starves-fallback', 'ladder-over-budget'];

/** The time that a step's calls add to a run, each at its p95. */
export const spentMs = ({ p95Ms, p50Ms, times }: PlannedStep): number => (p95Ms ?? p50Ms ?? 0) * times.p95;

/** A flow's first screen: whether its promise can be kept, why not, and what to change. */
export function planVerdict(flow: FlowPlan, findings: readonly Finding[]): Block {
  const { name, verdict } = flow;
  const errors = findings.filter(({ severity }) => severity === 'error');
  const miss = errors.find(({ id }) => id === 'infeasible-chain');
  const fault = miss ?? errors.at(0);
  // New timeouts are a smaller change than a shorter chain, so they come first where they are enough.
  const mended = flow.steps.find(({ ladder }) => ladder?.advice?.mendsRun)?.name;
  const change =
    findings.find(({ id, step }) => step !== undefined && step === mended && TIMEOUT_FAULTS.includes(id)) ?? fault;
  const doubt = verdict === 'unproven' ? findings.find(({ check }) => check) : undefined;
  // A green label must not stand above a gate that fails for another reason.
  const isAtFault = fault !== undefined && verdict !== 'infeasible';
  return {
    type: 'verdict',
    label: isAtFault ? 'AT FAULT' : (verdict?.toUpperCase() ?? 'NO BUDGET'),
    tone: fault ? 'bad' : TONES[verdict ?? 'open'],
    text: `${flowPrefix(name)}${summaryOf(flow)}${isAtFault ? ` The design has ${counted(errors.length, 'error')}.` : ''}`,
    lead: [
      facts([
        ['Why', (miss && largestPartText(flow)) ?? (fault ?? doubt)?.message ?? null],
        ['Change', change?.fix ?? null],
      ]),
    ],
  };
}

/** A model group of a gateway has no latencies, so its verdict is on the longest that a call can take. */
export function gatewayVerdict({ name, budgetMs, worstCaseMs, steps }: FlowPlan, hasHiddenTime: boolean): Block {
  const rungs = steps[0].ladder?.rungs.map(({ provider }) => provider) ?? [];
  const path = rungs.length > 1 ? `falls back to ${listed(rungs.slice(1))}` : 'has no fallback';
  const say = (label: string, tone: Tone, text: string): Block => ({
    type: 'verdict',
    label,
    tone,
    text: `${name} ${path}. ${text}`,
  });
  if (worstCaseMs === null)
    return say('NO TIMEOUT', 'bad', "Only LiteLLM's own limit of 10m an attempt ends a call that hangs.");
  if (budgetMs === null) return say('NO BUDGET', 'warn', `A call can take ${formatMs(worstCaseMs)}.`);
  const worst = `A call can take ${againstText(worstCaseMs, budgetMs)}.`;
  if (worstCaseMs > budgetMs) return say('OVER BUDGET', 'bad', worst);
  return hasHiddenTime ? say('UNPROVEN', 'warn', worst) : say('FITS', 'good', worst);
}

function summaryOf(flow: FlowPlan): string {
  const { verdict, budgetMs, neededMs, percentile, predictedMs, withinBudget, steps, overheadMs } = flow;
  if (steps.length === 0 && !predictedMs)
    return `no steps to divide ${budgetMs === null ? 'a budget' : formatMs(budgetMs)} among.`;
  const needed = budgetMs === null ? formatMs(neededMs) : againstText(neededMs, budgetMs);
  if (predictedMs) {
    const share = (withinBudget ?? 0) > 0.999 ? 'Over 99.9%' : formatShare(withinBudget);
    return `p${percentile} would be ${needed}.${withinBudget === null ? '' : ` ${share} of runs would be in time.`}`;
  }
  const unknown = steps.filter(({ p95Ms }) => p95Ms === null);
  if (unknown.length === 0) return `the p95s${overheadMs ? ' and overhead' : ''} add up to ${needed}.`;
  if (verdict === null) return `no p95 is known for ${listed(namesOf(unknown), 4)}.`;
  if (verdict === 'infeasible')
    return `what is known of the run already takes ${formatMs(neededMs)} of ${formatMs(budgetMs)}.`;
  const items = new Set(unknown.map(({ name, lineItemMs }) => `${name} to ${formatMs(lineItemMs)}`));
  return `${formatMs(budgetMs)} can be kept if you hold ${listed([...items], 4)} a call.`;
}

/** Where most of the time of a run that is too slow goes. */
function largestPartText({ steps, overheadMs, sumP95Ms, neededMs, predictedMs }: FlowPlan): string | null {
  const [largest] = steps.toSorted((a, b) => spentMs(b) - spentMs(a));
  if (!largest || largest.p95Ms === null) return null;
  if ((overheadMs ?? 0) > spentMs(largest)) return `${formatMs(overheadMs)} of a run passes with no call running.`;
  if (predictedMs && (sumP95Ms ?? 0) + (overheadMs ?? 0) < 0.8 * neededMs)
    return `The p95s of the steps add up to only ${formatMs(sumP95Ms)}, but too many runs meet a rare call or a wait that takes far longer.`;
  const { name, times, p95Ms, outputTokens } = largest;
  const calls =
    times.p95 === 1
      ? 'its one call has'
      : `it makes ${times.p50 === times.p95 ? '' : 'up to '}${counted(times.p95, 'call')}, each with`;
  const writing =
    outputTokens && largest.source === 'design' ? `, in which it writes ${counted(outputTokens.p95, 'token')}` : '';
  return `${name} takes the most time: ${calls} a p95 of ${formatMs(p95Ms)}${writing}.`;
}
