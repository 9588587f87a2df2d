import { matchDesign, rungNamed } from '../../analysis/match-design.js';
import { ladderOf } from '../../analysis/rungs.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { type Ladder, type Rung, stepsOf } from '../../core/design.js';
import { writeDuration } from '../../core/duration.js';
import type { Severity } from '../../core/finding.js';
import { formatMs, listed } from '../../core/format.js';
import { type CallRules, rulesOf } from '../../design/ladder-rules.js';
import type { Fixer } from '../fixer.js';
import { nameInChange, replayedFix } from '../fixes.js';
import { type CheckedFlow, checkOf, type Fix, minorSteps, type Remark } from '../rule.js';
import { timeAndLimit } from '../wording.js';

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
  const isMinor = minorSteps(checked);
  return knownLadders(checked).map((known) => ({
    ...known,
    isSized: known.isFixed || !(checked.measured && isMinor(known.step)),
    sizeSeverity: isKept ? 'warning' : 'error',
    fix: { ...plainFix(known), replay: (fixer) => replayedTimeouts(checked, known, fixer) },
  }));
}

interface KnownLadder extends Pick<CheckedLadder, 'step' | 'ladder' | 'rules' | 'lineItemMs'> {
  isFixed: boolean;
  /** A plan's, one for each rung; empty if none fit. */
  suggestedTimeoutsMs?: number[];
}

function knownLadders({ flow, plan, measured }: CheckedFlow): KnownLadder[] {
  if (plan) {
    return stepsOf(flow.steps).flatMap((step, i) => {
      const { name, ladder } = step;
      const { lineItemMs, isFixed, ladder: planned } = plan.steps[i];
      return ladder
        ? [
            {
              step: name,
              ladder,
              rules: rulesOf(step),
              lineItemMs,
              isFixed,
              suggestedTimeoutsMs: planned?.suggestedTimeoutsMs,
            },
          ]
        : [];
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
    return [{ step: step.name, ladder, rules, lineItemMs, isFixed: designed?.budgetMs !== undefined }];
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

/** Without a replay, the only numbers are a plan's, which are never below a rung's own p95. */
function plainFix({ step, ladder, lineItemMs, suggestedTimeoutsMs }: KnownLadder): Fix {
  if (!suggestedTimeoutsMs)
    return { fix: 'Give each rung a timeout that leaves it its answers; `budget tune` picks them from these runs.' };
  if (lineItemMs === null) return { fix: 'Give each rung a timeout above its own p95.' };
  if (suggestedTimeoutsMs.length === 0) {
    return {
      fix:
        `No timeouts that leave each rung its p95 fit ${formatMs(lineItemMs)}. Give each one above its p95, ` +
        'and drop a rung or retries, or give the step more of the budget.',
    };
  }
  const timeouts = suggestedTimeoutsMs.map(writeDuration);
  const named = ladder.rungs.map(({ provider }, i) => `${provider} ${timeouts[i]}`);
  return {
    fix: `Set the timeouts to ${listed(named, named.length)}, or give the step more of the budget.`,
    changes: ladder.rungs.map(
      ({ provider }, i) => `timeout ${nameInChange(step)}/${nameInChange(provider)} ${timeouts[i]}`,
    ),
  };
}

function replayedTimeouts(checked: CheckedFlow, { step, lineItemMs }: KnownLadder, fixer: Fixer): Fix | null {
  const timeouts = fixer.timeouts(step, lineItemMs);
  if (!timeouts) return null;
  const replayed = replayedFix(checked, timeouts.forecast);
  if (lineItemMs === null || timeouts.worstCaseMs <= lineItemMs) return replayed;
  const [worstCase, lineItem] = timeAndLimit(timeouts.worstCaseMs, lineItemMs);
  const excess = `A call can still take ${worstCase}: no timeouts that keep the answers fit its line item of ${lineItem}.`;
  return { ...replayed, fix: `${replayed.fix} ${excess}` };
}
