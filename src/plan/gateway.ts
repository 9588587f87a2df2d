import { type Flow, stepsOf } from '../core/design.js';
import type { Finding } from '../core/finding.js';
import type { FlowPlan } from '../core/reports/plan.js';
import { rulesOf, worstCaseMs } from '../design/ladder-rules.js';
import { USUAL_HANG_MS } from '../design/limits.js';

// A gateway's configuration is planned as one flow for each model group, which makes one call down that group's ladder.

/** A configuration has no latencies, so its verdict is on the longest that the call can take. */
export function heldToWorstCase(plan: FlowPlan, { steps, budgetMs }: Flow): FlowPlan {
  const { rungs } = rulesOf(stepsOf(steps)[0]);
  const neededMs =
    worstCaseMs({ rungs: rungs.map((rung) => ({ ...rung, timeoutMs: rung.timeoutMs ?? USUAL_HANG_MS })) }) ?? 0;
  if (budgetMs === undefined) return { ...plan, neededMs };
  return { ...plan, neededMs, verdict: neededMs > budgetMs ? 'infeasible' : 'fits' };
}

/** A group stands in several ladders. A fault of its own is told once, for the longest of them, whose timeouts are the shortest. */
export function onceForEachLine(findings: readonly Finding[], plans: readonly FlowPlan[]): Finding[] {
  const lengths = new Map(plans.map(({ name, steps }) => [name, steps[0].ladder?.rungs.length ?? 0]));
  const lengthOf = ({ flow }: Finding): number => lengths.get(flow ?? '') ?? 0;
  const kept = new Map<string, Finding>();
  for (const finding of findings) {
    const { id, file, line, rung, flow, message } = finding;
    const key = JSON.stringify([
      id,
      file,
      line,
      id === 'rung-without-timeout' ? rung : message,
      id === 'rung-starves-fallback' && flow,
    ]);
    const earlier = kept.get(key);
    if (!earlier || lengthOf(finding) > lengthOf(earlier)) kept.set(key, finding);
  }
  return [...kept.values()];
}
