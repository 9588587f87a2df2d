import { Clock, Kind, locationOf } from '../../core/call-table.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, writeDuration } from '../../core/duration.js';
import { counted, formatMs } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { addTo } from '../../core/lists.js';
import { RunOutcome, type RunTable } from '../../core/run-table.js';
import { type Groups, itemsOf } from '../ordering.js';
import { isZoneOffset } from '../rows/time-zones.js';
import { startOf } from '../rows/timestamps.js';

/** An agent that does nothing for longer than this has most likely ended one run and begun another. */
const LONG_GAP_MS = 10 * MINUTE_MS;
/** Every report shows the runs above this percentile as slow, whatever is promised. */
const USUAL_PERCENTILE = 95;

/**
 * Refuses a ledger in which most of a flow's slow runs are mostly one long idle gap, since their ids may be reused, or
 * in which the gaps of several runs are as long as the offset between two time zones.
 */
export function refuseIdleGaps(runs: RunTable, groups: Groups, percentiles: readonly number[]): void {
  const { latencyMs, flow, outcome } = runs;
  const longByFlow = new Map<number, number[]>();
  for (let run = 0; run < runs.count; run++) {
    if (latencyMs[run] > LONG_GAP_MS) addTo(longByFlow, flow[run], run);
  }
  if (longByFlow.size === 0) return;
  const runsOfFlow = new Int32Array(runs.rows.flow?.names.size ?? 1);
  for (let run = 0; run < runs.count; run++) if (outcome[run] !== RunOutcome.Loose) runsOfFlow[flow[run]]++;
  for (const [code, long] of longByFlow) {
    const gapped = long
      .sort((a, b) => latencyMs[b] - latencyMs[a])
      .map((run, place) => ({ run, place, ...longestGap(runs, itemsOf(groups, run)) }))
      .filter(({ run, gapMs }) => gapMs > LONG_GAP_MS && 2 * gapMs > latencyMs[run]);
    const mayBeZones = gapped.every(({ run, gapMs }) => isZoneOffset(latencyMs[run], latencyMs[run] - gapMs));
    const areMostSlowRuns = [...new Set([USUAL_PERCENTILE, ...percentiles])].some((percentile) => {
      const slowRuns = Math.ceil(((100 - percentile) * runsOfFlow[code]) / 100);
      return 2 * gapped.filter(({ place }) => place < slowRuns).length > slowRuns;
    });
    if (areMostSlowRuns || (mayBeZones && gapped.length > 1)) throw idleGapError(runs, gapped, mayBeZones);
  }
}

interface Gap {
  gapMs: number;
  /** The row that starts after it. */
  row: number;
}

/** The longest stretch in which none of a run's rows was going on. A record of a start goes on until that of an end. */
function longestGap({ rows }: RunTable, members: Int32Array): Gap {
  const { kind, clock, latencyMs } = rows;
  const timed = members
    .filter((row) => kind[row] <= Kind.Other && !Number.isNaN(startOf(rows, row)))
    .sort((a, b) => startOf(rows, a) - startOf(rows, b));
  const isBareRecord = (row: number): boolean => kind[row] === Kind.Run && Number.isNaN(latencyMs[row]);
  const isClosed = timed.some((row) => isBareRecord(row) && clock[row] & Clock.End);
  let longest: Gap = { gapMs: 0, row: members[0] };
  let busyUntilMs = startOf(rows, timed[0]);
  let isWithinRecords = false;
  for (const row of timed) {
    const gapMs = startOf(rows, row) - busyUntilMs;
    if (gapMs > longest.gapMs && !isWithinRecords) longest = { gapMs, row };
    if (isClosed && isBareRecord(row)) isWithinRecords = !(clock[row] & Clock.End);
    busyUntilMs = Math.max(busyUntilMs, startOf(rows, row) + (latencyMs[row] || 0));
  }
  return longest;
}

function idleGapError(
  { rows, latencyMs }: RunTable,
  gapped: (Gap & { run: number })[],
  mayBeZones: boolean,
): InputError {
  const [slowest] = gapped;
  const unitMs = slowest.gapMs < DAY_MS ? HOUR_MS : DAY_MS;
  const longerGap = writeDuration((Math.floor(latencyMs[slowest.run] / unitMs) + 1) * unitMs);
  const zones = mayBeZones ? 'If its rows are in different time zones, write every time with its zone. ' : '';
  return new InputError(
    `the slow runs are mostly idle time (${counted(gapped.length, 'run')}): ` +
      `this row starts ${formatMs(slowest.gapMs)} after the one before it in its run`,
    `${zones}If run ids are reused or name a session, split them with --run-gap 10m. ` +
      `If the wait is part of the run, add --run-gap ${longerGap}; a wait for a person is a row of kind human.`,
    locationOf(rows, slowest.row),
  );
}
