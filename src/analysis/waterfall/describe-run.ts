import { KIND_NAMES, Kind } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import type { ExampleAttempt, RunExample } from '../../core/reports/run-example.js';
import { CallLayout, type RunTable } from '../../core/run-table.js';
import { CriticalPath } from '../../runs/critical-path.js';
import type { Timeline } from '../../runs/timeline.js';
import { timelineOf } from '../../runs/timeline.js';
import { compareRuns, placeOfRun, shownId } from '../run-names.js';
import { attemptFacts, eventsOf, type Usual } from './events.js';
import { foldEvents } from './fold.js';

const MOST_ATTEMPTS = 100;

/** The slowest few of some runs, slowest first. */
export function findSlowestRuns(runs: RunTable, among: ArrayLike<number>, most: number): number[] {
  const { latencyMs } = runs;
  const compare = (a: number, b: number): number => latencyMs[b] - latencyMs[a] || compareRuns(runs, a, b);
  let slowest: number[] = [];
  for (let i = 0; i < among.length; i++) {
    if (slowest.length < most || compare(among[i], slowest[most - 1]) < 0) {
      slowest = [...slowest, among[i]].sort(compare).slice(0, most);
    }
  }
  return slowest;
}

/** One run as lines to draw, and attempt by attempt. */
export function describeRun(runs: RunTable, run: number, usual: Usual): RunExample {
  const timeline = timelineOf(runs, run);
  const critical = new CriticalPath(timeline.attempts, timeline.attempts.count);
  critical.link();
  const path = critical.path();
  const attempts = longestAttempts(runs, timeline, path);
  const kinds = runs.calls.kind.subarray(runs.firstCall[run], runs.firstCall[run + 1]);
  return {
    id: shownId(runs, run) || placeOfRun(runs, run),
    latencyMs: runs.latencyMs[run],
    calls: kinds.filter((kind) => kind !== Kind.Queue).length,
    isTimed: runs.layout[run] !== CallLayout.Assumed,
    lines: foldEvents(eventsOf(runs, run, timeline, path, usual), runs.latencyMs[run]),
    attempts,
    attemptsLeftOut: timeline.attempts.count - attempts.length,
  };
}

function longestAttempts(runs: RunTable, { attempts, firstCall }: Timeline, path: Set<number>): ExampleAttempt[] {
  const { startMs, endMs } = attempts;
  return Array.from({ length: attempts.count }, (_, span) => span)
    .sort((a, b) => endMs[b] - startMs[b] - (endMs[a] - startMs[a]))
    .slice(0, MOST_ATTEMPTS)
    .sort((a, b) => a - b)
    .map((span) => ({
      step: runs.rows.step.names.nameOf(runs.calls.step[firstCall + attempts.call[span]]),
      kind: KIND_NAMES[runs.calls.kind[firstCall + attempts.call[span]]],
      ...attemptFacts(runs, attempts.row[span]),
      call: attempts.call[span],
      startMs: roundMs(startMs[span]),
      endMs: roundMs(endMs[span]),
      onCriticalPath: path.has(span),
    }));
}
