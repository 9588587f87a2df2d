import { Kind } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { byText, groupBy, sumOf } from '../../core/lists.js';
import type { Cause, CauseKind, StepUsage } from '../../core/reports/analyze.js';
import type { ModelSpeed } from '../models/speeds.js';
import { type Profile, perRun, type StepPart, totalOf } from '../profile.js';
import { answerMsOf, commonestModel, type FitsOf, meanTokens, stepCauses } from './step-causes.js';

/** Causes of one kind that are each below this share of the added time are listed as one. */
const MINOR_SHARE = 0.02;
/** A step took another's place if the calls that it gained are within this factor of those that the other lost. */
const SWAP_FACTOR = 2;

/** What a cause lies in: a step's calls or queue waits in one scope, or the time between calls there. */
interface Subject {
  name: string;
  before: StepPart[];
  after: StepPart[];
  /** Whether a part of any profile belongs to it. */
  holds(part: StepPart): boolean;
}

interface Found {
  kind: CauseKind;
  subject: Subject;
  addedMs: number;
  steps: number;
}

/** The figure of a usage that a cause of each kind is about. */
const FIGURES: Record<CauseKind, keyof StepUsage> = {
  'more-calls': 'calls',
  'more-output': 'outputTokens',
  'more-input': 'inputTokens',
  retries: 'retryMs',
  'fall-through': 'fallThroughMs',
  'other-model': 'callMs',
  'slower-step': 'callMs',
  queue: 'timeMs',
  gaps: 'timeMs',
};

/**
 * Why the mean run of `after` is longer than that of `before`, largest cause first. The causes add up to the difference,
 * so one that saves time is negative. `usual` are the runs to quote beside them, where they are not all of `before`.
 */
export function explain(before: Profile, after: Profile, speeds: Map<string, ModelSpeed>[], usual = before): Cause[] {
  const fitsOf: FitsOf = (model) => speeds.flatMap((byName) => byName.get(model)?.fit ?? []);
  const found = subjectsOf(before, after).flatMap((subject) =>
    Object.entries(addedBy(subject, before.runs, after.runs, fitsOf))
      .filter(([, addedMs]) => roundMs(addedMs) !== 0)
      .map(([kind, addedMs]): Found => ({ kind: kind as CauseKind, subject, addedMs, steps: 1 })),
  );
  const causes = withMinorJoined(found);
  const totalMs = addedInAll(causes);
  return causes.map(({ kind, subject, addedMs, steps }): Cause => {
    const now = usageOf(subject.after, after.runs);
    const common = usageOf(usual.parts.filter(subject.holds), usual.runs);
    const isTelling = Number(common[FIGURES[kind]] ?? Infinity) < Number(now[FIGURES[kind]]);
    return {
      kind,
      step: kind === 'gaps' ? null : subject.name,
      scope: mostGrown(subject, before.runs, after.runs, 'scope'),
      steps,
      addedMs: roundMs(addedMs),
      share: totalMs > 0 ? Number((addedMs / totalMs).toFixed(6)) : 0,
      before: isTelling ? common : usageOf(subject.before, before.runs),
      after: { ...now, model: mostGrown(subject, before.runs, after.runs, 'model') },
    };
  });
}

const addedInAll = (found: Found[]): number => sumOf(found, ({ addedMs }) => Math.max(0, addedMs));

function addedBy(
  { before, after }: Subject,
  runsBefore: number,
  runsAfter: number,
  fitsOf: FitsOf,
): Partial<Record<CauseKind, number>> {
  const { kind } = after[0] ?? before[0];
  if (kind < Kind.Queue)
    return stepCauses({ parts: before, runs: runsBefore }, { parts: after, runs: runsAfter }, fitsOf);
  const addedMs = totalOf(after).awaitedMs / runsAfter - totalOf(before).awaitedMs / runsBefore;
  return kind === Kind.Queue ? { queue: addedMs } : { gaps: addedMs };
}

/** A step is compared scope by scope, unless it has no scope on both sides, as when one was renamed. */
function subjectKeys(before: Profile, after: Profile): (part: StepPart) => string {
  const placeOf = ({ step, scope }: StepPart): string => JSON.stringify([step, scope]);
  const earlier = new Set(before.parts.map(placeOf));
  const steady = new Set(after.parts.filter((part) => earlier.has(placeOf(part))).map(({ step }) => step));
  return ({ kind, step, scope }) => {
    if (kind === Kind.Other) return `gap ${scope}`;
    return JSON.stringify([kind === Kind.Queue, step, steady.has(step) ? scope : '']);
  };
}

function subjectsOf(before: Profile, after: Profile): Subject[] {
  const subjectKeyOf = subjectKeys(before, after);
  const [was, now] = [before, after].map(({ parts }) => groupBy(parts, subjectKeyOf));
  const subjects = [...new Set([...was.keys(), ...now.keys()])].sort(byText).map((key): Subject => {
    const [earlier, later] = [was.get(key) ?? [], now.get(key) ?? []];
    const { step } = later[0] ?? earlier[0];
    return { name: step, before: earlier, after: later, holds: (part) => subjectKeyOf(part) === key };
  });
  return withSwapsJoined(subjects, before.runs, after.runs);
}

/**
 * A step that has no name of its own goes by its model's, so a swap of models looks like one step gone and another come.
 * Such a pair is compared as one step.
 */
function withSwapsJoined(subjects: Subject[], runsBefore: number, runsAfter: number): Subject[] {
  const isNamedByModel = ({ step, model }: StepPart): boolean => model !== '' && step.includes(model);
  const changes = subjects
    .filter(({ before, after }) => [...before, ...after].some(isNamedByModel))
    .map((subject) => ({
      subject,
      calls: totalOf(subject.after).calls / runsAfter - totalOf(subject.before).calls / runsBefore,
    }))
    .sort((a, b) => b.calls - a.calls);
  const joined = new Set(subjects);
  const losers = changes.filter(({ calls }) => calls < 0).reverse();
  for (const { subject: gainer, calls } of changes) {
    const index = losers.findIndex(
      (loser) => -loser.calls * SWAP_FACTOR >= calls && -loser.calls <= SWAP_FACTOR * calls,
    );
    if (index < 0) continue;
    const [{ subject: loser }] = losers.splice(index, 1);
    joined.delete(gainer);
    joined.delete(loser);
    joined.add({
      name: gainer.name,
      before: [...gainer.before, ...loser.before],
      after: [...gainer.after, ...loser.after],
      holds: (part) => gainer.holds(part) || loser.holds(part),
    });
  }
  return [...joined];
}

/** A joined cause goes by the step that has the most of it. */
function withMinorJoined(found: Found[]): Found[] {
  const leastMs = MINOR_SHARE * addedInAll(found);
  const minor = groupBy(
    found.filter(({ addedMs }) => Math.abs(addedMs) < leastMs),
    ({ kind }) => kind,
  );
  const joined = Array.from(minor.values(), (alike): Found => {
    const addedMs = sumOf(alike, (cause) => cause.addedMs);
    const main = alike.reduce((a, b) => ((b.addedMs - a.addedMs) * addedMs > 0 ? b : a));
    return { ...main, addedMs, steps: alike.length };
  });
  return [...found.filter(({ addedMs }) => Math.abs(addedMs) >= leastMs), ...joined].sort(
    (a, b) => roundMs(b.addedMs - a.addedMs) || byText(a.kind, b.kind),
  );
}

/** The scope or model in which a subject's time grew the most. */
function mostGrown(
  { before, after }: Subject,
  runsBefore: number,
  runsAfter: number,
  key: 'scope' | 'model',
): string | null {
  const grownMs = new Map<string, number>();
  for (const part of after) grownMs.set(part[key], (grownMs.get(part[key]) ?? 0) + part.totals.awaitedMs / runsAfter);
  for (const part of before) grownMs.set(part[key], (grownMs.get(part[key]) ?? 0) - part.totals.awaitedMs / runsBefore);
  return [...grownMs].sort((a, b) => b[1] - a[1] || byText(a[0], b[0]))[0][0] || null;
}

function usageOf(parts: StepPart[], runs: number): StepUsage {
  const totals = totalOf(parts);
  const { output, input } = meanTokens(totals);
  return {
    timeMs: perRun(totals.awaitedMs, runs),
    calls: perRun(totals.calls, runs),
    retries: perRun(totals.retries, runs),
    rateLimits: perRun(totals.rateLimits, runs),
    fallThroughs: perRun(totals.fallThroughs, runs),
    retryMs: perRun(totals.retryMs, runs),
    fallThroughMs: perRun(totals.fallThroughMs, runs),
    callMs: totals.calls > 0 ? roundMs(answerMsOf(totals)) : null,
    ttftMs: totals.ttftCalls > 0 ? roundMs(totals.ttftMs / totals.ttftCalls) : null,
    inputTokens: input && Math.round(input),
    cachedTokens: input && Math.round(totals.cachedTokens / totals.inputCalls),
    outputTokens: output && Math.round(output),
    model: commonestModel(parts) || null,
  };
}
