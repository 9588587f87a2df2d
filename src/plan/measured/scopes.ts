import { measureScopes, scopeLimits } from '../../analysis/figures/scopes.js';
import type { FlowRuns } from '../../analysis/flows.js';
import { byName } from '../../analysis/match-design.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { type DesignNode, type Flow, type Step, stepsOf } from '../../core/design.js';
import type { Percentiles } from '../../core/reports/common.js';
import type { PlannedScope } from '../../core/reports/plan.js';

/**
 * A design's steps, with those that stand for a whole scope of the ledger timed as that scope was. Where the design also
 * lists the scope's calls, or nothing else, such a step would count twice, so it is only a line item. `usual` has the
 * steps of the ledger's typical run.
 */
export function withMeasuredScopes(
  flowRuns: FlowRuns,
  steps: readonly MeasuredStep[],
  usual: Flow | null,
): { steps: DesignNode[]; scopes: PlannedScope[] } {
  const designed = stepsOf(flowRuns.flow.steps);
  const measured = designed.length > 0 ? measureScopes(flowRuns) : [];
  const scopeNamed = byName(measured, ({ name }) => name);
  const { isForCalls } = scopeLimits(flowRuns, steps, measured);
  const latencyOf = ({ name }: Step): Percentiles | null =>
    isForCalls(name) ? null : (scopeNamed(name)?.latencyMs ?? null);
  const others = designed.filter((step) => !latencyOf(step));
  const otherNamed = byName(others, ({ name }) => name);
  const isOnlyLineItem =
    others.length === 0 || (usual !== null && stepsOf(usual.steps).every(({ name }) => otherNamed(name)));
  const scopes: PlannedScope[] = [];
  const visit = (node: DesignNode): DesignNode[] => {
    if (node.type !== 'step') return [{ ...node, children: node.children.flatMap(visit) }];
    const ms = latencyOf(node);
    if (!ms) return [node];
    if (!isOnlyLineItem)
      return [{ ...node, isScope: true, p50Ms: ms.p50 || Math.min(1, ms.p95), p95Ms: ms.p95, p99Ms: ms.p99 }];
    if (node.budgetMs !== undefined) scopes.push({ name: node.name, lineItemMs: node.budgetMs, p95Ms: ms.p95 });
    return [];
  };
  const kept = flowRuns.flow.steps.flatMap(visit);
  return { steps: others.length > 0 ? kept : [], scopes };
}
