import { matchDesign, rungNamed } from '../../analysis/match-design.js';
import { ladderOf } from '../../analysis/rungs.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { type Ladder, type Rung, stepsOf } from '../../core/design.js';
import type { Severity } from '../../core/finding.js';
import { timeAndLimit } from '../../core/format.js';
import { sumOf } from '../../core/lists.js';
import { type CallRules, rulesOf, worstCaseMs } from '../../design/ladder-rules.js';
import type { ReplayFixer } from '../../tune/fixes.js';
import { replayedFix } from '../fixes.js';
import { type CheckedFlow, checkOf, type Fix, minorSteps, missed, type Remark } from '../rule.js';
import { plannedFix } from './planned-fix.js';

const UNREPLAYED_FIX: Fix = {
  fix: 'Give each rung a timeout that leaves it its answers; `budget tune` picks them from these runs.',
};

const UNREPLAYED_SIZE_FIX: Fix = {
  fix:
    'It takes that long only when its rungs stall. To rule that out, drop a rung or retries, or give the step more of ' +
    'the budget; `budget tune --try` shows what shorter timeouts would lose.',
};

/** A ladder whose timeouts are known, from a design or a ledger. */
export interface CheckedLadder {
  step: string;
  ladder: Ladder;
  /** With the limits that its step sets over it. */
  rules: CallRules;
  lineItemMs: number | null;
  /** Whether the line item is worth a finding: somebody set it, or the step takes a fair part of the time. */
  isSized: boolean;
  /** The fix for any fault in its timeouts. It gives every rung one, so that it leaves no other finding behind. */
  fix: Pick<Remark, 'fix' | 'changes' | 'replay'>;
  /** That of a finding on its size. Outgrowing a line item is no proof of a fault while the runs keep their promise. */
  sizeSeverity: Severity;
}

export function laddersOf(checked: CheckedFlow): CheckedLadder[] {
  const latency = checkOf(checked, 'latency');
  const isKept = checked.plan?.verdict === 'tight' || (latency?.evidence !== undefined && latency.verdict !== 'over');
  // A line item that nobody set blames a measured ladder only if its rungs' usual times would fit, and one call of it
  // can outlast a slow run. Otherwise no timeouts could mend the finding, or they are not why the budget is missed.
  const isTooLong = ({ rules, isFixed, lineItemMs, usualMs }: KnownLadder): boolean =>
    isFixed ||
    usualMs === undefined ||
    (usualMs <= (lineItemMs ?? 0) && (worstCaseMs(rules) ?? Number.POSITIVE_INFINITY) > (latency?.measured ?? 0));
  const isMinor = minorSteps(checked);
  return knownLadders(checked).map((known) => ({
    ...known,
    isSized: known.isFixed || !((checked.measured ?? checked.recorded) && isMinor(known.step)),
    sizeSeverity: !isKept && isTooLong(known) ? 'error' : 'warning',
    fix: { ...known.plainFix, replay: (fixer) => replayedTimeouts(checked, known, fixer) },
  }));
}

interface KnownLadder extends Pick<CheckedLadder, 'step' | 'ladder' | 'rules' | 'lineItemMs'> {
  isFixed: boolean;
  /** The measured medians of its rungs, added up. */
  usualMs?: number;
  /** The fix where no replay finds a better one. */
  plainFix: Fix;
}

function knownLadders({ flow, plan, measured }: CheckedFlow): KnownLadder[] {
  if (plan) {
    return stepsOf(flow.steps).flatMap((step, i) => {
      const { name, ladder } = step;
      if (!ladder) return [];
      const { lineItemMs, isFixed } = plan.steps[i];
      return [
        {
          step: name,
          ladder,
          rules: rulesOf(step),
          lineItemMs,
          isFixed,
          plainFix: plannedFix(plan, plan.steps[i], ladder),
        },
      ];
    });
  }
  if (!measured) return [];
  const { rows } = measured.flowRuns.runs;
  const { stepNamed } = matchDesign(flow, rows);
  return measured.steps.flatMap((step, i) => {
    const designed = stepNamed(step.name);
    const ladder = rows.timeoutMs ? ladderAsRun(step, designed?.ladder) : designed?.ladder;
    const { lineItemMs } = measured.analysis.steps[i];
    if (!ladder) return [];
    const rules = rulesOf({ ...designed, name: step.name, ladder });
    return [
      {
        step: step.name,
        ladder,
        rules,
        lineItemMs,
        isFixed: designed?.budgetMs !== undefined,
        usualMs: sumOf(step.rungs, ({ latencyMs }) => latencyMs?.p50 ?? 0),
        plainFix: worstCaseMs(rules) === null ? UNREPLAYED_FIX : UNREPLAYED_SIZE_FIX,
      },
    ];
  });
}

/** What ran beats what was planned, where the ledger records timeouts. */
function ladderAsRun({ name, rungs }: MeasuredStep, planned: Ladder | undefined): Ladder | undefined {
  const plannedRung = (provider: string): Rung | undefined => planned && rungNamed(planned, provider);
  const unplanned = ladderOf(rungs).filter(({ provider }) => !plannedRung(provider));
  if (!planned && unplanned.length === 0) return undefined;
  const recordsHere = rungs.some(({ timeoutMs }) => timeoutMs !== null);
  const asRun = (rung: Rung): Rung => {
    const ran = rungs.filter(({ provider }) => provider === rung.provider || plannedRung(provider) === rung);
    if (!recordsHere || ran.length === 0) return rung;
    const timeoutsMs = ran.map(({ timeoutMs }) => timeoutMs ?? Number.POSITIVE_INFINITY);
    const longestMs = timeoutsMs.reduce((a, b) => Math.max(a, b));
    return { ...rung, timeoutMs: Number.isFinite(longestMs) ? longestMs : undefined };
  };
  const all = [...(planned?.rungs ?? []), ...unplanned.map(({ provider }) => ({ provider }))];
  return { ...planned, name: planned?.name ?? name, rungs: all.map(asRun) };
}

function replayedTimeouts(checked: CheckedFlow, { step, lineItemMs }: KnownLadder, fixer: ReplayFixer): Fix | null {
  // Changes that meet a missed budget give each rung of a ladder that they touch its timeout, so one fix serves both.
  const meeting = missed(checked, 'latency').length > 0 ? fixer.meet('latency') : null;
  if (meeting?.steps.some((changed) => changed.step === step)) return replayedFix(checked, meeting);
  const timeouts = fixer.timeouts(step, lineItemMs);
  if (!timeouts) return null;
  const replayed = replayedFix(checked, timeouts.forecast);
  if (lineItemMs === null || timeouts.worstCaseMs <= lineItemMs) return replayed;
  const [worstCase, lineItem] = timeAndLimit(timeouts.worstCaseMs, lineItemMs);
  const excess = `A call can still take ${worstCase}: no timeouts that keep the answers fit its line item of ${lineItem}.`;
  return { ...replayed, fix: `${replayed.fix} ${excess}` };
}
