import { isSummed } from '../analysis/promises.js';
import { counted, formatCount, formatMs, listed } from '../core/format.js';
import type { Caveat, Outcome } from '../core/reports/tune.js';
import { CallLayout } from '../core/run-table.js';
import type { RecordedFlow } from './replay/recorded-flow.js';
import type { RecordedRung, RecordedStep } from './replay/recorded-step.js';
import type { RungPlan, StepPlan } from './replay/step-plan.js';

/** Fewer recorded visits than this say little about a rung's tail. */
const FEW_VISITS = 30;

const nameOf = ({ name }: RecordedStep, { code, provider }: RecordedRung): string =>
  code === 0 ? name : `${name}/${provider}`;

/** What the replay of one step's changes had to assume. */
export function planCaveats(plan: StepPlan): Caveat[] {
  const { step, isParallel, joined } = plan;
  const caveats = plan.rungs.flatMap((rung) => rungCaveats(step, rung));
  if (!isParallel) return caveats;
  const parallel: Caveat =
    joined > 0
      ? {
          kind: 'independent-calls',
          message: `Parallel holds only if the ${step.name} calls do not depend on each other.`,
        }
      : {
          kind: 'no-effect',
          message: `No run makes two ${step.name} calls back to back, so parallel changes nothing.`,
        };
  return [parallel, ...caveats];
}

function rungCaveats(step: RecordedStep, plan: RungPlan): Caveat[] {
  const { recorded: rung, unknownEnds, borrowedVisits, borrowedRetries } = plan;
  const { visits, reachedByFallback, retries } = rung;
  const name = nameOf(step, rung);
  const caveats: Caveat[] = [];
  if (unknownEnds > 0) {
    const message =
      `${name} timed out ${counted(unknownEnds, 'time')}, which says only "at least this long". ` +
      'The forecast takes those attempts never to answer.';
    caveats.push({ kind: 'timed-out', message });
  }
  if (borrowedVisits > 0 && 2 * reachedByFallback > visits) {
    const message =
      `${name} was seen ${reachedByFallback === visits ? 'only' : 'mostly'} after another rung missed or failed. ` +
      'If those are the hard calls, it is a biased sample.';
    caveats.push({ kind: 'biased-sample', message });
  }
  if (borrowedVisits + borrowedRetries > 0 && visits < FEW_VISITS) {
    const message = `${name} was seen in only ${counted(visits, 'call')}, too few to show its tail.`;
    caveats.push({ kind: 'small-sample', message });
  }
  if (borrowedRetries > 0) {
    const message =
      `A new timeout of ${name} is taken to be retried, up to ${counted(retries, 'time')}, ` +
      'and a retry to fare like any first try.';
    caveats.push({ kind: 'retries', message });
  }
  return caveats;
}

/** A patient ladder may do better with a longer timeout than the ledger can vouch for. */
export function ceilingCaveats(step: RecordedStep, rung: RecordedRung): Caveat[] {
  if (rung.timedOut === 0 || rung.ceilingMs === Infinity) return [];
  const message =
    `${nameOf(step, rung)} timed out ${counted(rung.timedOut, 'time')}, which says only "at least this long", so no ` +
    `version gives it more than ${formatMs(rung.ceilingMs)}. To learn more, record runs with a longer timeout.`;
  return [{ kind: 'timed-out', message }];
}

/** What limits every forecast from a recorded. */
export function flowCaveats({ flowRuns, steps }: RecordedFlow, before: Outcome): Caveat[] {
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
  if (flow.ttftMs !== undefined) {
    caveats.push({ kind: 'first-token', message: 'Time to first token is not forecast; `budget analyze` checks it.' });
  }
  return caveats;
}

function unseenRungs({ name, rungs, designed, calls }: RecordedStep): Caveat[] {
  const unseen = (designed?.ladder?.rungs ?? [])
    .map(({ provider }) => provider)
    .filter((provider) => !rungs.some((rung) => rung.provider === provider));
  if (unseen.length === 0) return [];
  const message =
    `None of the ${formatCount(calls.length)} ${name} calls tried ${listed(unseen)}, ` +
    'and a rung never seen cannot be forecast: it is left out.';
  return [{ kind: 'unseen-rung', message }];
}
