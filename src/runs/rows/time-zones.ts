import { type CallTable, Clock, Kind } from '../../core/call-table.js';
import { MINUTE_MS, WIDEST_ZONE_MS, ZONE_STEP_MS } from '../../core/duration.js';
import { counted } from '../../core/format.js';
import { copyGroup, type Groups, largestGroup } from '../ordering.js';
import { startOf } from './timestamps.js';

/** How long a run may be idle between its rows of one zone and those of the other. */
const SLACK_MS = MINUTE_MS;

const nearestZoneMs = (apartMs: number): number => Math.round(apartMs / ZONE_STEP_MS) * ZONE_STEP_MS;

/** Whether two times are as far apart as two zones, give or take the time that their run was busy. */
export function isZoneOffset(apartMs: number, busyMs: number): boolean {
  const zoneMs = Math.abs(nearestZoneMs(apartMs));
  // A mere quarter of an hour is not taken for a difference of zones.
  return zoneMs > ZONE_STEP_MS && zoneMs <= WIDEST_ZONE_MS && Math.abs(Math.abs(apartMs) - zoneMs) <= busyMs + SLACK_MS;
}

/** A time without a zone is read as UTC. Where the other rows of its run show it to be a local time, it is moved. */
export function alignTimeZones(rows: CallTable, runs: Groups): void {
  const { clock, kind, startMs, endMs, latencyMs } = rows;
  if (startMs === null) return;
  const members = new Int32Array(largestGroup(runs.bounds));
  let moved = 0;
  for (let run = 0; run < runs.bounds.length - 1; run++) {
    const count = copyGroup(runs, run, members);
    let zonelessRows = 0;
    for (let i = 0; i < count; i++) if (clock[members[i]] & Clock.Zoneless) zonelessRows++;
    if (zonelessRows === 0 || zonelessRows === count) continue;
    const timed = members.subarray(0, count).filter((row) => kind[row] !== Kind.Attempt && !Number.isNaN(startMs[row]));
    const zoneless = timed.filter((row) => clock[row] & Clock.Zoneless);
    const zoned = timed.filter((row) => !(clock[row] & Clock.Zoneless));
    if (zoneless.length === 0 || zoned.length === 0) continue;
    const [local, exact] = [zoneless, zoned].map((list) => ({
      fromMs: list.reduce((ms, row) => Math.min(ms, startOf(rows, row)), Number.POSITIVE_INFINITY),
      toMs: list.reduce((ms, row) => Math.max(ms, startOf(rows, row) + (latencyMs[row] || 0)), 0),
    }));
    const apartMs = exact.fromMs - local.fromMs;
    const busyMs = Math.max(local.toMs - local.fromMs, exact.toMs - exact.fromMs);
    if (Math.abs(apartMs) <= busyMs + SLACK_MS || !isZoneOffset(apartMs, busyMs)) continue;
    moved++;
    for (const row of zoneless) {
      startMs[row] += nearestZoneMs(apartMs);
      if (endMs) endMs[row] += nearestZoneMs(apartMs);
    }
  }
  if (moved > 0) {
    rows.input.notes.push(`In ${counted(moved, 'run')}, times without a zone are taken as local, to match the others.`);
  }
}
