import { byName, matchDesign } from '../../analysis/match-design.js';
import { ladderOf } from '../../analysis/rungs.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { type Ladder, stepsOf } from '../../core/design.js';
import { writeDuration } from '../../core/duration.js';
import type { Severity } from '../../core/finding.js';
import { formatMs, listed } from '../../core/format.js';
import { suggestedTimeoutsMs } from '../../design/ladder.js';
import { type CheckedFlow, checkOf } from '../rule.js';

/** A ladder whose timeouts are known, from a design or a ledger. */
export interface CheckedLadder {
  step: string;
  ladder: Ladder;
  lineItemMs: number | null;
  /** That of a finding on its size. Outgrowing a line item is no proof of a fault while the runs keep their promise. */
  sizeSeverity: Severity;
}

export function laddersOf(checked: CheckedFlow): CheckedLadder[] {
  const { flow, plan, measured } = checked;
  const latency = checkOf(checked, 'latency');
  const isKept = plan?.verdict === 'tight' || (latency?.evidence !== undefined && latency.verdict !== 'over');
  const sizeSeverity = isKept ? 'warning' : 'error';
  if (plan) {
    return stepsOf(flow.steps).flatMap(({ name, ladder }, i) =>
      ladder ? [{ step: name, ladder, lineItemMs: plan.steps[i].lineItemMs, sizeSeverity }] : [],
    );
  }
  if (!measured) return [];
  const { rows } = measured.flowRuns.runs;
  const { stepNamed } = matchDesign(flow, rows);
  return measured.steps.flatMap((step, i) => {
    const planned = stepNamed(step.name)?.ladder;
    const ladder = rows.timeoutMs ? ladderAsRun(step, planned) : planned;
    return ladder ? [{ step: step.name, ladder, lineItemMs: measured.analysis.steps[i].lineItemMs, sizeSeverity }] : [];
  });
}

/** What ran beats what was planned, where the ledger records timeouts. */
function ladderAsRun({ name, rungs }: MeasuredStep, planned: Ladder | undefined): Ladder | undefined {
  const plannedRung = byName(planned?.rungs ?? [], ({ provider }) => provider);
  const unplanned = ladderOf(rungs).filter(({ provider }) => !plannedRung(provider));
  if (!planned && unplanned.length === 0) return undefined;
  const recordsHere = rungs.some(({ timeoutMs }) => timeoutMs !== null);
  const measuredRung = byName(rungs, ({ provider }) => provider);
  return {
    ...planned,
    name: planned?.name ?? name,
    rungs: [...(planned?.rungs ?? []), ...unplanned.map(({ provider }) => ({ provider }))].map((rung) => {
      const ran = recordsHere && measuredRung(rung.provider);
      return ran ? { ...rung, timeoutMs: ran.timeoutMs ?? undefined } : rung;
    }),
  };
}

/** The fix for a ladder that does not fit its line item. */
export function resizeFix(ladder: Ladder, lineItemMs: number): string {
  const timeoutsMs = suggestedTimeoutsMs(ladder, lineItemMs);
  if (!timeoutsMs) return `No timeouts fit ${formatMs(lineItemMs)}: drop retries, or free time in other steps.`;
  const caps = ladder.rungs.map(({ provider }, i) => `${provider} ${writeDuration(timeoutsMs[i])}`);
  return `Set the timeouts to ${listed(caps)}, or give the step more of the budget.`;
}
