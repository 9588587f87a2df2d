import { KIND_NAMES, Kind, locationOf } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { formatLocation } from '../core/input-error.js';
import type { StatusName } from '../core/reading.js';
import type { ExampleAttempt, RunExample } from '../core/reports/analyze.js';
import { CallLayout, type RunTable } from '../core/run-table.js';
import { CriticalPath } from '../runs/critical-path.js';
import { Timeline } from '../runs/timeline.js';
import type { FlowRuns } from './flows.js';
import { compareRuns, shownId } from './typical-run.js';

const SLOWEST = 3;
const MOST_ATTEMPTS = 100;
const STATUS_WORDS: readonly StatusName[] = ['ok', 'ok', 'miss', 'error', 'cancelled', 'timeout'];

export function findSlowestRuns({ runs, counted }: FlowRuns): number[] {
  const { latencyMs } = runs;
  const compare = (a: number, b: number): number => latencyMs[b] - latencyMs[a] || compareRuns(runs, a, b);
  let slowest: number[] = [];
  for (let i = 0, floorMs = -1; i < counted.length; i++) {
    if (
      latencyMs[counted[i]] < floorMs ||
      (slowest.length === SLOWEST && compare(counted[i], slowest[SLOWEST - 1]) >= 0)
    )
      continue;
    slowest = [...slowest, counted[i]].sort(compare).slice(0, SLOWEST);
    if (slowest.length === SLOWEST) floorMs = latencyMs[slowest[SLOWEST - 1]];
  }
  return slowest;
}

/** Runs, attempt by attempt. */
export function describeRuns(runs: RunTable, selected: readonly number[]): RunExample[] {
  const { rows, calls } = runs;
  const timeline = new Timeline(runs);
  const { attempts } = timeline;
  const critical = new CriticalPath(attempts, timeline.capacity);
  return selected.map((run) => {
    timeline.load(run);
    critical.link();
    const path = critical.path();
    const shown = Array.from({ length: Math.min(attempts.count, MOST_ATTEMPTS) }, (_, span): ExampleAttempt => {
      const call = timeline.firstCall + attempts.call[span];
      const row = attempts.row[span];
      return {
        step: rows.step.names.nameOf(calls.step[call]),
        kind: KIND_NAMES[calls.kind[call]],
        provider: rows.provider?.names.nameOf(rows.provider.codes[row]) || null,
        status: STATUS_WORDS[rows.status[row]],
        call: attempts.call[span],
        startMs: roundMs(attempts.startMs[span]),
        endMs: roundMs(attempts.endMs[span]),
        onCriticalPath: path.has(span),
      };
    });
    return {
      id: shownId(runs, run) || formatLocation(locationOf(rows, runs.firstRow[run])),
      latencyMs: runs.latencyMs[run],
      calls: calls.kind.subarray(runs.firstCall[run], runs.firstCall[run + 1]).filter((kind) => kind !== Kind.Queue)
        .length,
      isTimed: runs.layout[run] !== CallLayout.Assumed,
      attempts: shown,
      attemptsLeftOut: attempts.count - shown.length,
    };
  });
}
