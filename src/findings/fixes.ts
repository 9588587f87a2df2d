import { changesText, counted, formatMs, formatUsd } from '../core/format.js';
import type { Caveat, Forecast } from '../core/reports/tune.js';
import type { CheckedFlow, Fix } from './rule.js';

/** The caveats that whoever applies a change has to know. The JSON report has the others too. */
const CONDITIONS: readonly Caveat['kind'][] = ['side-effects', 'independent-calls', 'other-answers', 'sampled'];
/** A smaller change of cost is within the error of a forecast. */
const LEAST_COST_CHANGE = 0.02;

/** A step or a provider as a change names it. */
export const nameInChange = (name: string): string => (/^[^\s"]+$/.test(name) ? name : JSON.stringify(name));

/** Whether some changes lose no answer, and make no other finding fail the runs. */
export function isHarmless({ lostAnswers, runsCutShort, after }: Forecast): boolean {
  return lostAnswers + runsCutShort === 0 && after.obstacle === null;
}

/** A fix that has been replayed: its changes, what they give, and what they cost. `result` is what the finding is about. */
export function replayedFix(checked: CheckedFlow, forecast: Forecast, result = latencyText(checked, forecast)): Fix {
  const { changes, after, gainMs, lostAnswers, runsCutShort, details, caveats } = forecast;
  const { percentileMs, costUsd, answerRate, verdict } = after;
  const sentences = [
    `Apply ${changesText(changes)}.`,
    ...details,
    `Replayed, ${result}${costText(checked, costUsd)}.`,
    ...(lostAnswers > 0 ? [`That loses ${counted(lostAnswers, 'answer')}.`] : []),
    ...(runsCutShort > 0 ? [`That cuts ${counted(runsCutShort, 'run')} short, and such a run has failed.`] : []),
    ...caveats.filter(({ kind }) => CONDITIONS.includes(kind)).map(({ message }) => message),
  ];
  const notes = caveats.map(({ message }) => message);
  return {
    fix: sentences.join(' '),
    changes,
    forecast: { percentileMs, gainMs, verdict, costUsd, answerRate, lostAnswers, runsCutShort, caveats: notes },
  };
}

const VERDICT_TEXTS = {
  within: ', within the budget',
  unproven: ', within the budget but not proven',
  over: ', still over the budget',
} as const;

/** `p95 is 6.1s, within the budget`. */
export function latencyText({ flow }: CheckedFlow, { after }: Forecast): string {
  const ms = after.successful?.measuredMs ?? after.percentileMs;
  if (ms === null) return 'there are no whole runs to time';
  return `p${flow.percentile} is ${formatMs(ms)}${after.verdict ? VERDICT_TEXTS[after.verdict] : ''}`;
}

function costText({ measured, tuning, plan }: CheckedFlow, afterUsd: number | null): string {
  const beforeUsd = (measured?.analysis.runs ?? tuning?.before ?? plan)?.costUsd ?? null;
  if (beforeUsd === null || afterUsd === null || Math.abs(afterUsd - beforeUsd) <= LEAST_COST_CHANGE * beforeUsd)
    return '';
  return `, and a run costs ${formatUsd(afterUsd)} instead of ${formatUsd(beforeUsd)}`;
}
