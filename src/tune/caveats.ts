import { rungNamed } from '../analysis/match-design.js';
import { isSummed } from '../analysis/promises.js';
import { counted, formatCount, formatMs, listed } from '../core/format.js';
import type { Caveat, Outcome } from '../core/reports/tune.js';
import { CallLayout } from '../core/run-table.js';
import type { RecordedFlow } from './replay/recorded-flow.js';
import type { RecordedRung, RecordedStep } from './replay/recorded-step.js';
import type { RungPlan, StepPlan } from './replay/step-plan.js';

/** Fewer recorded visits than this say little about a rung's tail. */
const FEW_VISITS = 30;
const FEW_CALLS = 0.02;

const nameOf = ({ name }: RecordedStep, { code, provider }: RecordedRung): string =>
  code === 0 ? name : `${name}/${provider}`;

/** A few calls sent to a rung that never saw their like cannot move a percentile much. */
const isBiased = ({ calls }: RecordedStep, { biasedVisits }: RungPlan): boolean =>
  biasedVisits > FEW_CALLS * calls.length;

/** Whether a replay rests on what the ledger cannot show: a rung seen only after misses, or the time past a timeout. */
export function isWeak({ step, rungs }: StepPlan): boolean {
  return rungs.some((rung) => rung.raisedTimeouts > 0 || isBiased(step, rung));
}

/** What the replay of one step's changes had to assume. */
export function planCaveats(plan: StepPlan, flow: RecordedFlow): Caveat[] {
  const { step, isParallel, joined, repeatsTool, rungs } = plan;
  const { name } = step;
  const changed = rungs.find(({ changesTokens }) => changesTokens);
  const model = changed && flow.mainModelOf(step);
  const { inputFactor = 1, outputFactor = 1, model: other = null } = changed ?? {};
  const isUntold = (side: 'input' | 'output'): boolean =>
    [model, other ?? model].some((one) => !one?.fit?.[side].isTold);
  return [
    ...caveatsOf([
      ['independent-calls', joined > 0, `Parallel holds only if the ${name} calls do not depend on each other.`],
      [
        'no-effect',
        isParallel && joined === 0,
        `No run makes two ${name} calls back to back, so parallel changes nothing.`,
      ],
      [
        'side-effects',
        repeatsTool,
        `${name} is a tool, and a second attempt repeats any side effects. If that is safe, mark it \`repeatable: true\` in the design.`,
      ],
      [
        'other-answers',
        changed !== undefined,
        `Other tokens or another model change what ${name} answers, which no replay can judge.`,
      ],
      [
        'unknown-rate',
        (inputFactor !== 1 && isUntold('input')) || ((outputFactor !== 1 || other !== null) && isUntold('output')),
        `The token counts vary too little to show what they cost ${name} in time, so the forecast may be far off.`,
      ],
      [
        'unknown-rate',
        other?.priceOf === null && Boolean(model?.priceOf),
        `${other?.name} has no price in the ledger, so the cost is left as it was.`,
      ],
    ]),
    ...rungs.flatMap((rung) => rungCaveats(step, rung)),
  ];
}

function caveatsOf(cases: [kind: Caveat['kind'], applies: boolean, message: string][]): Caveat[] {
  return cases.filter(([, applies]) => applies).map(([kind, , message]) => ({ kind, message }));
}

function rungCaveats(step: RecordedStep, plan: RungPlan): Caveat[] {
  const { recorded: rung, unknownEnds, raisedTimeouts, borrowedVisits, secondAttempts } = plan;
  if (unknownEnds + raisedTimeouts + borrowedVisits + secondAttempts + (plan.firstTokenTimeoutMs ?? 0) === 0) return [];
  const { visits, reachedByFallback, isStreaming } = rung;
  const name = nameOf(step, rung);
  const timedOut = `${name} timed out ${counted(rung.timedOut, 'time')}, which says only "at least this long".`;
  const remedy = isBiased(step, plan) ? ' The interval allows for that. To be sure, send it some calls directly.' : '';
  const hasErrors = rung.attempts > rung.replies + rung.timedOut && (plan.retries ?? 0) > rung.retries;
  const lasting = hasErrors ? ' An error that the request itself causes, such as HTTP 400, would come again.' : '';
  return caveatsOf([
    [
      'timed-out',
      raisedTimeouts > 0,
      `${timedOut} The interval allows for any end. To be sure, record runs with the longer timeout.`,
    ],
    [
      'timed-out',
      raisedTimeouts === 0 && unknownEnds > 0,
      `${timedOut} The forecast takes those attempts to time out still.`,
    ],
    [
      'biased-sample',
      borrowedVisits > 0 && (2 * reachedByFallback > visits || isBiased(step, plan)),
      `${name} was seen ${reachedByFallback >= visits ? 'only' : 'mostly'} after another rung missed or failed. ` +
        `If those are the hard calls, it is a biased sample.${remedy}`,
    ],
    [
      'small-sample',
      borrowedVisits + secondAttempts > 0 && visits < FEW_VISITS,
      `${name} was seen in only ${counted(visits, 'call')}, too few to show its tail.`,
    ],
    [
      'retries',
      secondAttempts > 0,
      `A second attempt of ${name} is taken to fare like the first attempts near it in time.${lasting}`,
    ],
    [
      'same-request',
      secondAttempts > 0 && step.kind === 'model' && !step.outputTokens && !isStreaming,
      `${name} has no token counts. If its slow calls are long answers, a second attempt is no quicker.`,
    ],
    [
      'first-token',
      plan.firstTokenTimeoutMs !== undefined && !isStreaming,
      `The ledger has no first token of ${name}, so its first-token timeout acts on the whole attempt.`,
    ],
  ]);
}

/** A patient ladder may do better with a longer timeout than the ledger can vouch for. */
export function ceilingCaveats(step: RecordedStep, rung: RecordedRung): Caveat[] {
  if (rung.timedOut === 0 || rung.ceilingMs === Infinity) return [];
  const message =
    `${nameOf(step, rung)} timed out ${counted(rung.timedOut, 'time')}, which says only "at least this long", so no ` +
    `version gives it more than ${formatMs(rung.ceilingMs)}. To learn more, record runs with a longer timeout.`;
  return [{ kind: 'timed-out', message }];
}

/** What limits every forecast of a flow. */
export function flowCaveats({ flowRuns, steps, isSampled }: RecordedFlow, before: Outcome): Caveat[] {
  const { flow, runs, counted: countedRuns } = flowRuns;
  const caveats = [...steps.values()].flatMap(unseenRungs);
  let [untimed, summed] = [0, 0];
  for (let i = 0; i < countedRuns.length; i++) {
    const run = countedRuns[i];
    if (runs.layout[run] === CallLayout.Assumed && runs.firstCall[run + 1] - runs.firstCall[run] > 1) untimed++;
    if (isSummed(flowRuns, run)) summed++;
  }
  if (untimed > 0) {
    const message =
      `The calls of ${counted(untimed, 'run')} have no exact times, so they are taken to run one after another` +
      `${summed > 0 ? ', with no gaps' : ''}.`;
    caveats.push({ kind: 'no-times', message });
  }
  if (before.percentileIntervalMs?.[1] === null) {
    const message = `With ${counted(countedRuns.length, 'run')}, p${flow.percentile} has no upper bound: take the forecasts as rough.`;
    caveats.push({ kind: 'few-runs', message });
  }
  if (isSampled) {
    const message = `The advice was replayed on a sample of ${counted(countedRuns.length, 'run')}. --try replays them all.`;
    caveats.push({ kind: 'sampled', message });
  }
  return caveats;
}

function unseenRungs({ name, rungs, designed, calls }: RecordedStep): Caveat[] {
  const ladder = designed?.ladder;
  if (!ladder) return [];
  const seen = new Set(rungs.map(({ provider }) => rungNamed(ladder, provider)));
  const unseen = ladder.rungs.filter((rung) => !seen.has(rung)).map(({ provider }) => provider);
  if (unseen.length === 0) return [];
  const message =
    `None of the ${formatCount(calls.length)} ${name} calls tried ${listed(unseen)}, ` +
    'and a rung never seen cannot be forecast: it is left out.';
  return [{ kind: 'unseen-rung', message }];
}
