import type { Check } from '../../checks/check.js';
import { formatMs, formatShare } from '../../core/format.js';
import { LABELS } from '../../fleet/conventions.js';
import type { Fixer } from '../fixer.js';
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
      replay: (fixer) => retryFix(checked, check, fixer),
    };
  });
}

/** The fewest retries that bring the failures within the percentile, without making a kept budget missed. */
function retryFix(checked: CheckedFlow, { blamed }: Check, fixer: Fixer): Fix | null {
  if (blamed === undefined) return null;
  const isOver = missed(checked, 'latency').length > 0;
  for (const retries of RETRIES) {
    const forecast = fixer.forecast([`retry ${nameInChange(blamed)} ${retries}`]);
    if (forecast && isHarmless(forecast) && forecast.after.verdict && (isOver || forecast.after.verdict !== 'over'))
      return replayedFix(checked, forecast, `few enough runs fail, and ${latencyText(checked, forecast)}`);
  }
  return null;
}

function wordsOf({ tuning, plan }: CheckedFlow, { source, blamed }: Check): [what: string, fix: string] {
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
