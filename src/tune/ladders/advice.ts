import { roundMs, writeDuration } from '../../core/duration.js';
import { formatMs, roundUsd } from '../../core/format.js';
import { sumOf } from '../../core/lists.js';
import type { Caveat, LadderAdvice, LadderVersion, RungAdvice, TradePoint } from '../../core/reports/tune.js';
import { countAbove, percentileOf } from '../../stats/percentile.js';
import { ceilingCaveats } from '../caveats.js';
import { changeOf } from '../changes/change.js';
import { cap } from '../changes/definitions/cap.js';
import type { Forecaster } from '../forecaster.js';
import type { RecordedStep } from '../replay/recorded-step.js';
import { firstNearFastest, type SampledReplay, type Trial } from '../search/sampled-replay.js';
import { changesFor, draftWorstCaseMs, fitted, generousDraft, type LadderDraft, quickDrafts } from './drafts.js';
import { ladderYaml } from './yaml.js';

/** The hurried version is the cheapest that leaves the run at most this much slower than the fastest does. */
const HURRIED_SLACK = 0.05;
/** Besides the recorded ladder and the two versions. */
const MOST_OTHER_POINTS = 4;

type TriedLadder = Trial & { draft: LadderDraft; isHurried: boolean };

export function adviseLadder(step: RecordedStep, lineItemMs: number | null, sample: SampledReplay): LadderAdvice {
  const { forecaster } = sample;
  // Without prices, the drafts keep their order, in which the last rung is used ever more.
  const priceOf = ({ addedCost }: Trial): number => (forecaster.recorded.table.totalUsd > 0 ? addedCost : 0);
  const candidates = quickDrafts(step)
    .map(({ draft, isHurried }) => ({ draft: fitted(draft, lineItemMs), isHurried }))
    .map((candidate) => ({ ...candidate, ...sample.try(changesFor(step, candidate.draft)) }))
    .sort((a, b) => priceOf(a) - priceOf(b));
  const hurriedDraft = chooseHurried(candidates, lineItemMs, sample);
  const patientDraft = generousDraft(step);
  const patient = versionOf(step, patientDraft, null, forecaster);
  patient.caveats.push(...step.ladder.flatMap((rung) => ceilingCaveats(step, rung)));
  const hurried = versionOf(step, hurriedDraft, lineItemMs, forecaster);
  const named = [hurriedDraft, patientDraft].map(labelOf);
  const others = spacedOut(frontier(candidates).filter(({ draft }) => !named.includes(labelOf(draft))));
  const trade = [
    pointOf('recorded', step, null, forecaster),
    pointOf('patient', step, patientDraft, forecaster),
    pointOf('hurried', step, hurriedDraft, forecaster),
    ...others.map(({ draft }) => pointOf(null, step, draft, forecaster)),
  ].sort(
    (a, b) => (a.costPer1000CallsUsd ?? 0) - (b.costPer1000CallsUsd ?? 0) || (b.callP95Ms ?? 0) - (a.callP95Ms ?? 0),
  );
  const yaml = ladderYaml(step.designed?.ladder?.name ?? step.name, { hurried, patient });
  return { step: step.name, lineItemMs, hurried, patient, trade, yaml };
}

/** Among those that keep the answers and fit the line item: the cheapest that proves the budget, else a fast one. */
function chooseHurried(cheapestFirst: TriedLadder[], lineItemMs: number | null, sample: SampledReplay): LadderDraft {
  const narrowed = (all: TriedLadder[], keep: (candidate: TriedLadder) => boolean): TriedLadder[] =>
    all.some(keep) ? all.filter(keep) : all;
  let left = cheapestFirst.filter(({ isHurried }) => isHurried);
  const leastLoss = Math.min(...left.map(({ loss }) => loss));
  left = narrowed(left, ({ isFree, loss }) => isFree || loss === leastLoss);
  left = narrowed(left, ({ isFree }) => isFree);
  left = narrowed(left, ({ draft }) => draftWorstCaseMs(draft) <= (lineItemMs ?? Infinity));
  left = narrowed(left, ({ isWeak }) => !isWeak);
  const proven = left.find(
    (trial) => sample.isNearGoal(trial) && sample.forecaster.forecast(trial.changes).after.verdict === 'within',
  );
  return (proven ?? firstNearFastest(left, HURRIED_SLACK) ?? left[0]).draft;
}

/** Those that are clearly faster than every cheaper one. */
function frontier(cheapestFirst: TriedLadder[]): TriedLadder[] {
  const kept: TriedLadder[] = [];
  for (const candidate of cheapestFirst) {
    if (candidate.ms < 0.99 * (kept.at(-1)?.ms ?? Infinity)) kept.push(candidate);
  }
  return kept;
}

/** A few from along the whole list. */
function spacedOut(points: TriedLadder[]): TriedLadder[] {
  const count = Math.min(points.length, MOST_OTHER_POINTS);
  return Array.from({ length: count }, (_, i) => points[Math.round((i * (points.length - 1)) / (count - 1 || 1))]);
}

function versionOf(
  step: RecordedStep,
  draft: LadderDraft,
  lineItemMs: number | null,
  forecaster: Forecaster,
): LadderVersion {
  const forecast = forecaster.forecast(changesFor(step, draft));
  const worstCaseMs = draftWorstCaseMs(draft);
  const caveats: Caveat[] = [...forecast.caveats];
  if (lineItemMs !== null && worstCaseMs > lineItemMs) {
    const message =
      `At worst the hurried ${step.name} takes ${formatMs(worstCaseMs)}, over its line item of ${formatMs(lineItemMs)}: ` +
      'shorter timeouts would lose answers.';
    caveats.push({ kind: 'line-item', message });
  }
  return { rungs: draft.map(rungAdvice), worstCaseMs, ...forecast, caveats };
}

function rungAdvice({ rung, timeoutMs }: LadderDraft[number]): RungAdvice {
  const { provider, retries, costUsd, timedOut } = rung;
  const { backoffMs = 0 } = rung.limits;
  const { answersMs, allMs } = rung.attemptTimes();
  const answersCutOff = countAbove(answersMs, timeoutMs);
  const answers = answersMs.length;
  // Attempts that already timed out lie at the old timeout, which may be the new one too.
  const late = Math.max(countAbove(allMs, timeoutMs), answersCutOff + timedOut);
  const timely = Math.max(allMs.length - late, answers - answersCutOff);
  const hitRate = timely > 0 ? (answers - answersCutOff) / timely : null;
  return { provider, timeoutMs, retries, backoffMs, hitRate, costUsd, answers, answersCutOff };
}

/** A null draft is the ladder as recorded. */
function pointOf(
  version: TradePoint['version'],
  step: RecordedStep,
  draft: LadderDraft | null,
  forecaster: Forecaster,
): TradePoint {
  const { flowRuns, table } = forecaster.recorded;
  const changes = draft ? changesFor(step, draft) : [];
  // A cap that no run reaches changes nothing, and has the step's calls added up.
  const replay = forecaster.replayer.replay(
    changes.length > 0 ? changes : [changeOf(cap, step.name, { amount: step.mostCalls })],
  );
  const [{ callsMs, addedUsd, addedAnswers }] = replay.plans;
  const costUsd = step.calls.reduce((usd, call) => usd + table.costOf(call, call + 1), addedUsd);
  const answers = step.calls.reduce((count, call) => count + table.isAnswered[call], addedAnswers);
  const runUsd = forecaster.costOf(replay.addedUsd);
  const rungs = (draft ?? []).slice(0, -1).map(rungAdvice);
  const total = (key: 'answers' | 'answersCutOff'): number => sumOf(rungs, (rung) => rung[key]);
  return {
    version,
    label: labelOf(
      draft ?? step.ladder.map((rung) => ({ rung, timeoutMs: Math.ceil(rung.limits.timeoutMs ?? Infinity) })),
    ),
    changes: forecaster.print(changes),
    percentileMs: replay.latenciesMs.length > 0 ? percentileOf(replay.latenciesMs, flowRuns.flow.percentile) : null,
    costPer1000RunsUsd: runUsd === null ? null : roundUsd(1000 * runUsd),
    callP95Ms: callsMs.length > 0 ? roundMs(percentileOf(callsMs, 95)) : null,
    costPer1000CallsUsd: flowRuns.runs.rows.costUsd && roundUsd((1000 * costUsd) / step.calls.length),
    answerRate: answers / step.calls.length,
    cutOffShare: total('answersCutOff') / (total('answers') || 1),
  };
}

function labelOf(draft: LadderDraft): string {
  const isShown = (timeoutMs: number, i: number): boolean => i < draft.length - 1 && timeoutMs < Infinity;
  return draft
    .map(({ rung, timeoutMs }, i) =>
      isShown(timeoutMs, i) ? `${rung.provider} ${writeDuration(timeoutMs)}` : rung.provider,
    )
    .join(', ');
}
