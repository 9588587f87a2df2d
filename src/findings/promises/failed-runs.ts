import type { Check } from '../../checks/check.js';
import { formatMs, formatShare } from '../../core/format.js';
import type { Forecast } from '../../core/reports/tune.js';
import { LABELS } from '../../fleet/conventions.js';
import type { ReplayFixer } from '../../tune/fixes.js';
import { isHarmless, latencyText, nameInChange, replayedFix } from '../fixes.js';
import { type CheckedFlow, type Fix, missed, type Remark, severityOf } from '../rule.js';
import { roomText, shareText } from '../wording.js';

const RETRIES = [1, 2, 3];

/** A timeout with nothing behind it meets any budget, by failing. That buys no pass. */
export function failedRuns(checked: CheckedFlow): Remark[] {
  return missed(checked, 'failures').map((check) => {
    const { evidence, measured } = check;
    const share = evidence ? shareText(evidence.over, evidence.runs) : `${formatShare(measured)} of runs`;
    const [what, fix] = wordsOf(checked, check);
    return {
      severity: severityOf(check),
      check,
      message: `${share} ${what}, and ${roomText(checked.flow.percentile)}.`,
      fix,
      ...(checked.tuning?.smallestSet && mendingFix(checked, checked.tuning.smallestSet)),
      replay: (fixer) => retryFix(checked, check, fixer),
    };
  });
}

function mendingFix(checked: CheckedFlow, forecast: Forecast): Fix {
  return replayedFix(checked, forecast, `few enough runs fail, and ${latencyText(checked, forecast)}`);
}

/** The changes that keep every promise, or else the fewest retries that mend the failures of runs that are late anyway. */
function retryFix(checked: CheckedFlow, { blamed, deadlineMs }: Check, fixer: ReplayFixer): Fix | null {
  if (blamed === undefined || deadlineMs !== undefined) return null;
  const meeting = fixer.meet('latency');
  if (meeting) return mendingFix(checked, meeting);
  if (missed(checked, 'latency').length === 0) return null;
  for (const retries of RETRIES) {
    const forecast = fixer.forecast([`retry ${nameInChange(blamed)} ${retries}`]);
    if (!forecast || !isHarmless(forecast)) continue;
    // While the budget is missed, the long timeouts that `tune` adds as safeguards would be errors of their own.
    return mendingFix(checked, {
      ...forecast,
      changes: forecast.changes.filter((change) => !forecast.safeguards.includes(change)),
    });
  }
  return null;
}

function wordsOf(
  { tuning, plan }: CheckedFlow,
  { source, blamed, deadlineMs, isRejected }: Check,
): [what: string, fix: string] {
  if (source === 'histograms') {
    const which = `See which with --by ${LABELS.error}, or with \`budget analyze\` on a ledger.`;
    return [`carry an ${LABELS.error}`, `${which} If some were cancelled by their users, name them with --cancelled.`];
  }
  if (tuning?.tried?.runsLosingAnswers || tuning?.tried?.runsCutShort)
    return ['would fail or lose an answer', 'Keep a rung behind each one that you cap or skip, and let runs finish.'];
  if (plan?.pastDeadline && blamed === undefined)
    return [
      `would fail, most at the deadline of ${formatMs(plan.deadlineMs)}`,
      'Shorten the run, or raise its `deadline`.',
    ];
  if (deadlineMs !== undefined)
    return [
      `failed, most of them about ${formatMs(deadlineMs)} after their start`,
      'That looks like a deadline on the whole run, which no retry gets past. Raise it, or shorten the runs.',
    ];
  if (isRejected)
    return [
      'failed, most of them on a request that was refused',
      `No retry mends a bad request, key or prompt. Mend what ${blamed} sends, or give it a fallback.`,
    ];
  const mend = blamed ? `Mend ${blamed}, which fails most often, or give it ` : null;
  return source === 'prediction'
    ? [
        'would fail or have a call time out on its last attempt',
        mend ? `${mend}more time, a fallback, or a retry if it has no side effects.` : 'Mend the failures first.',
      ]
    : [
        'ended in an error or a timeout',
        mend ? `${mend}a fallback, or a retry if it has no side effects.` : 'Mend the failures first.',
      ];
}
