import { counted, formatCount } from '../../core/format.js';
import { type CheckedFlow, checkOf, type Remark } from '../rule.js';

export function tooFewRuns(checked: CheckedFlow): Remark[] {
  return [...unprovenPromise(checked), ...weakForecast(checked), ...unclearBaseline(checked)];
}

/** More runs settle the latency and the first token alike, so only the first of them is named. */
function unprovenPromise({ flow, checks, plan }: CheckedFlow): Remark[] {
  const check = checks.find(
    ({ promise, evidence }) => (promise === 'latency' || promise === 'ttft') && evidence?.doubt === 'too-few-runs',
  );
  if (!check?.evidence) return [];
  const { over, runs, unmeasured, runsToSettle } = check.evidence;
  const message =
    `${formatCount(over)} of ${counted(runs, 'run')} ${plan ? 'would take' : 'took'} too long` +
    `${unmeasured > 0 ? ` and ${counted(unmeasured, 'is', 'are')} unmeasured` : ''}, ` +
    `which does not yet show at 95% confidence that p${flow.percentile} holds.`;
  const fix = runsToSettle
    ? `Record about ${counted(Math.max(1, runsToSettle - runs - unmeasured), 'more run')} (${formatCount(runsToSettle)} in all).`
    : 'It is too near the line for more runs to tell: make the runs faster, or the promise longer.';
  return [{ severity: 'warning', check, message, fix }];
}

/** Changes that were tried meet the budget only by what the runs cannot show. */
function weakForecast(checked: CheckedFlow): Remark[] {
  const tried = checked.tuning?.tried;
  const check = checkOf(checked, 'latency');
  if (!tried?.isWeak || check?.verdict !== 'unproven') return [];
  const reasons = tried.caveats.filter(({ kind }) => kind === 'biased-sample' || kind === 'timed-out');
  const message = [
    'These runs cannot show that the changes keep the budget.',
    ...reasons.map((one) => one.message),
  ].join(' ');
  return [
    { severity: 'warning', check, message, fix: 'Make the changes for some of the traffic, and record those runs.' },
  ];
}

function unclearBaseline(checked: CheckedFlow): Remark[] {
  const { baseline, runs } = checked.measured?.analysis ?? {};
  if (!baseline?.runsNeeded) return [];
  const message = `${counted(runs?.count ?? 0, 'run')} against a baseline of ${formatCount(baseline.runs)} could hide a slowdown of 30%.`;
  const fix = `Record about ${counted(baseline.runsNeeded, 'run')} on each side.`;
  return [{ severity: 'warning', check: checkOf(checked, 'baseline'), message, fix }];
}
