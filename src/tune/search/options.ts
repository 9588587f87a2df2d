import type { Change } from '../changes/change.js';
import { HEADROOM, timeoutFor, timeoutsToTry } from '../changes/timeouts.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { RecordedRung, RecordedStep } from '../replay/recorded-step.js';
import { byPromise, firstNearFastest, type SampledReplay, type Trial } from './sampled-replay.js';

/** The search looks at this many of the heaviest steps, and this many rungs of each. */
const [MOST_STEPS, MOST_RUNGS] = [500, 8];
/** Unasked, no calls are moved to a rung that was seen less often than this. */
const FEWEST_VISITS = 5;
/** Fewer answers than this do not show how slow an answer can be. */
const FEWEST_ANSWERS = 20;
/** A longer timeout cuts off fewer answers, so it is preferred while the run is at most this much slower. */
const TIMEOUT_SLACK = 0.02;

/** The single changes of configuration that help. */
export interface SearchOptions {
  /** One for each thing that can be set, best first. */
  offered: Trial[];
  /** Those, and the tightest timeouts, which a tight budget may need. */
  all: Trial[];
}

export function findOptions(recorded: RecordedFlow, sample: SampledReplay): SearchOptions {
  const { unchanged } = sample;
  const useful = (changes: Change[]): Trial[] =>
    changes
      .map((change) => sample.try([change]))
      .filter((trial) => trial.isFree && byPromise(trial, unchanged) < -1e-4 * unchanged.ms);
  const offered: Trial[] = [];
  const tightest: Trial[] = [];
  for (const step of recorded.heaviestSteps(MOST_STEPS)) {
    if (step.kind === 'queue') continue;
    offered.push(...useful([...parallels(step, recorded), ...skips(step)]));
    offered.push(...useful(orders(step)).sort(byPromise).slice(0, 1));
    for (const rung of step.rungs.slice(0, MOST_RUNGS)) {
      const trials = useful(timeouts(step, rung));
      const chosen = firstNearFastest(trials, TIMEOUT_SLACK);
      const [fastest] = trials.toSorted(byPromise);
      if (chosen) offered.push(chosen);
      if (fastest !== chosen) tightest.push(fastest);
    }
  }
  return { offered: offered.sort((a, b) => a.ms - b.ms), all: [...offered, ...tightest].sort(byPromise) };
}

/** The calls of a step that is just "the model" are the turns of a loop, and each needs the one before. */
function parallels({ name, kind, mostCalls, rungs }: RecordedStep, { steps }: RecordedFlow): Change[] {
  const isLoop =
    kind === 'model' && (steps.size === 1 || rungs.some(({ code, provider }) => code !== 0 && provider === name));
  return mostCalls < 2 || isLoop ? [] : [{ type: 'parallel', step: name }];
}

const isWellSeen = ({ visits }: RecordedRung): boolean => visits >= FEWEST_VISITS;

function skips({ name, ladder }: RecordedStep): Change[] {
  return ladder
    .slice(0, MOST_RUNGS)
    .filter((rung) => ladder.some((other) => other.provider !== rung.provider && isWellSeen(other)))
    .map(({ provider }) => ({ type: 'skip', step: name, provider }));
}

/** Each rung moved to the front. One that always answers is left to `skip`, which says the same more plainly. */
function orders({ name, ladder }: RecordedStep): Change[] {
  return ladder
    .slice(1, MOST_RUNGS)
    .filter((rung) => isWellSeen(rung) && (ladder.length > 2 || rung.hitRate < 1))
    .map((first) => ({
      type: 'order',
      step: name,
      providers: [first, ...ladder.filter((rung) => rung !== first)].map(({ provider }) => provider),
    }));
}

/** With nothing to fall back on, a timeout is free only where it cuts off no answer at all. */
function timeouts({ name, ladder, rungs }: RecordedStep, rung: RecordedRung): Change[] {
  const hasFallback = rung.retries > 0 || ladder.some((other) => other.index > rung.index && ladder.includes(rung));
  const provider = rungs.length === 1 && rung.code === 0 ? null : rung.provider;
  const timeoutsMs = hasFallback ? timeoutsToTry(rung) : harmlessTimeouts(rung);
  return timeoutsMs.map((ms) => ({ type: 'timeout', step: name, provider, ms }));
}

function harmlessTimeouts(rung: RecordedRung): number[] {
  if (rung.hitRate === 1 || rung.answersMs.length < FEWEST_ANSWERS) return [];
  const ms = timeoutFor(rung, 100, HEADROOM.last);
  return ms < Math.min(rung.longestMs, rung.ceilingMs) ? [ms] : [];
}
