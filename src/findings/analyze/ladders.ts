import { ladderOf } from '../../analysis/rungs.js';
import type { Ladder } from '../../core/design.js';
import { worstCaseMs } from '../../design/ladder.js';
import { longestPath } from '../../design/path.js';
import type { LadderFigures } from '../ladder/rules.js';
import type { AnalyzeFigures, StepEvidence } from './figures.js';

/** The ladders whose timeouts are known, from the ledger or the design, for the rules that `plan` applies too. */
export function laddersOf({ steps, flow, verdict, recordsTimeouts }: AnalyzeFigures): LadderFigures[] {
  const { budgetMs = 0 } = flow;
  const sumP95Ms = longestPath(
    flow.steps,
    ({ name, p95Ms }) => p95Ms ?? steps.find((step) => step.name === name)?.latencyMs?.p95 ?? 0,
  );
  return steps.flatMap((step) => {
    const ladder = ladderFor(step, recordsTimeouts);
    if (!ladder) return [];
    // A line item taken from a typical run is only a guide: outgrowing it is a fault once the whole budget is at stake.
    const isGuide = flow.steps.length === 0 && (worstCaseMs(ladder) ?? 0) <= budgetMs;
    const isTight = verdict !== 'over' && step.designed?.budgetMs === undefined && (isGuide || sumP95Ms > budgetMs);
    return [{ step: step.name, ladder, lineItemMs: step.lineItemMs, isTight }];
  });
}

/** What ran beats what was planned, where the ledger records it. */
function ladderFor({ name, rungs, designed }: StepEvidence, recordsTimeouts: boolean): Ladder | undefined {
  const planned = designed?.ladder;
  if (!recordsTimeouts) return planned;
  const unplanned = ladderOf(rungs).filter(
    ({ provider }) => !planned?.rungs.some((rung) => rung.provider === provider),
  );
  if (!planned && unplanned.length === 0) return undefined;
  const recordsHere = rungs.some(({ timeoutMs }) => timeoutMs !== null);
  return {
    ...planned,
    name: planned?.name ?? name,
    rungs: [...(planned?.rungs ?? []), ...unplanned.map(({ provider }) => ({ provider }))].map((rung) => {
      const ran = recordsHere && rungs.find(({ provider }) => provider === rung.provider);
      return ran ? { ...rung, timeoutMs: ran.timeoutMs ?? undefined } : rung;
    }),
  };
}
