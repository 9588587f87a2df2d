import { Kind } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { answerOf, CallLayout, FrameRole, type Frames, type RunTable } from '../../core/run-table.js';
import { copyGroup, sortItems } from '../ordering.js';
import { hasKind } from '../rows/columns.js';
import type { RunGroups } from '../rows/run-groups.js';
import { startOf } from '../rows/timestamps.js';
import { Timeline } from '../timeline.js';
import { shareIdleTime } from './idle-time.js';
import { NameList } from './name-list.js';
import type { SpanNesting } from './read-spans.js';
import { NO_ROW } from './span-tree.js';

/** Lists the scopes, other spans and pauses of each run. Null if there are none. */
export function listFrames(runs: RunTable, groups: RunGroups, nesting: SpanNesting | null): Frames | null {
  const { rows } = runs;
  if (rows.scope === null && ![Kind.Agent, Kind.Other, Kind.Human].some((kind) => hasKind(rows, kind))) return null;
  const builder = new FrameBuilder(runs, groups, nesting);
  for (let run = groups.looseGroups; run < groups.bounds.length - 1; run++) builder.addRun(run);
  const { frames } = builder;
  frames.firstFrame.fill(frames.count, groups.bounds.length - 1);
  return frames.count > 0 ? frames : null;
}

class FrameBuilder {
  readonly frames: Frames;
  private readonly names: NameList;
  private readonly timeline: Timeline;
  private readonly members: Int32Array;
  /** By the row of a scope: its frame plus one, so that 0 is none. */
  private readonly frameOfRow: Int32Array;
  /** By code of the call table's `frameName`, with holes. */
  private readonly nameOfSpan: number[] = [];

  constructor(
    private readonly runs: RunTable,
    private readonly groups: RunGroups,
    private readonly nesting: SpanNesting | null,
  ) {
    // A row is a frame, or else a call that may open one for the scope that it names.
    const { count, scope } = runs.rows;
    this.names = new NameList(scope?.names);
    this.timeline = new Timeline(runs);
    this.members = new Int32Array(runs.mostRows);
    this.frameOfRow = new Int32Array(count);
    this.frames = {
      count: 0,
      firstFrame: new Int32Array(runs.count + 1),
      names: this.names,
      name: new Int32Array(count),
      role: new Uint8Array(count),
      parent: new Int32Array(count),
      startMs: new Float64Array(count),
      latencyMs: new Float64Array(count),
      idleMs: new Float64Array(count),
      scopeOfCall: new Int32Array(runs.calls.count).fill(-1),
    };
  }

  addRun(run: number): void {
    const { runs, frames, members, timeline } = this;
    const first = frames.count;
    frames.firstFrame[run] = first;
    const rowCount = copyGroup(this.groups, run, members);
    let count = 0;
    for (let i = 0; i < rowCount; i++) if (this.isFrame(members[i])) members[count++] = members[i];
    if (count === 0 && runs.rows.scope === null) return;
    sortItems(members, count, this.byDepth);
    timeline.load(run);
    const isTimed = runs.layout[run] !== CallLayout.Assumed;
    for (let i = 0; i < count; i++) {
      this.addSpan(members[i], isTimed ? startOf(runs.rows, members[i]) - runs.startMs[run] : Number.NaN);
    }
    if (runs.rows.scope) this.placeCalls(runs.rows.scope.codes);
    for (let frame = first; frame < frames.count; frame++) frames.startMs[frame] ||= 0;
    if (isTimed) shareIdleTime(frames, first, timeline.calls, runs.latencyMs[run]);
  }

  private readonly byDepth = (a: number, b: number): number =>
    this.nesting === null ? 0 : this.nesting.tree.depthOf[a] - this.nesting.tree.depthOf[b];

  private isFrame(row: number): boolean {
    const { kind, latencyMs } = this.runs.rows;
    if (kind[row] <= Kind.Queue || Number.isNaN(latencyMs[row])) return false;
    if (kind[row] === Kind.Run) return Boolean(this.nesting?.scopes.nameOf[row]);
    return kind[row] === Kind.Agent || kind[row] === Kind.Other || kind[row] === Kind.Human;
  }

  /** `startMs` is NaN where the run's times are not exact. The first call in the frame then places it. */
  private addSpan(row: number, startMs: number): void {
    const { kind, latencyMs, frameName } = this.runs.rows;
    const parent = this.scopeFrameAbove(row);
    const scopeName = this.nesting?.scopes.nameOf[row];
    if (scopeName) {
      this.frameOfRow[row] = 1 + this.add(scopeName, FrameRole.Scope, parent, startMs, latencyMs[row]);
      return;
    }
    const code = frameName?.codes[row] ?? 0;
    this.nameOfSpan[code] ??= this.names.codeOf(frameName?.names.nameOf(code) ?? '');
    const role = kind[row] === Kind.Human ? FrameRole.Pause : FrameRole.Span;
    this.add(this.nameOfSpan[code], role, parent, startMs, latencyMs[row]);
  }

  private add(name: number, role: FrameRole, parent: number, startMs: number, latencyMs: number): number {
    const { frames } = this;
    const frame = frames.count++;
    frames.name[frame] = name;
    frames.role[frame] = role;
    frames.parent[frame] = parent;
    frames.startMs[frame] = startMs;
    frames.latencyMs[frame] = latencyMs;
    return frame;
  }

  /** -1 also where that scope never ended, and so is no frame. */
  private scopeFrameAbove(row: number): number {
    const scope = this.nesting?.scopes.scopeAbove[row] ?? NO_ROW;
    return scope === NO_ROW ? -1 : this.frameOfRow[scope] - 1;
  }

  /** Puts each call in its scope. A scope that has no row of its own lasts while calls name it without a break. */
  private placeCalls(scopes: Int32Array): void {
    const { runs, frames } = this;
    const { calls, firstCall } = this.timeline;
    let madeUp: Map<number, number> | undefined;
    for (let i = 0; i < calls.count; i++) {
      const call = firstCall + i;
      const row = runs.calls.attemptRows[runs.calls.firstAttempt[call]];
      const name = scopes[answerOf(runs, call)];
      let frame = this.scopeFrameAbove(answerOf(runs, call));
      if (frame < 0) frame = this.scopeFrameAbove(row);
      if (name !== 0 && (frame < 0 || frames.name[frame] !== name)) {
        madeUp ??= new Map();
        const open = madeUp.get(name);
        const goesOn =
          open !== undefined &&
          (frames.scopeOfCall[call - 1] === open || calls.startMs[i] <= frames.startMs[open] + frames.latencyMs[open]);
        frame = goesOn ? open : this.add(name, FrameRole.Scope, frame, calls.startMs[i], 0);
        frames.latencyMs[frame] = Math.max(frames.latencyMs[frame], roundMs(calls.endMs[i] - frames.startMs[frame]));
        madeUp.set(name, frame);
      }
      frames.scopeOfCall[call] = frame;
      for (let above = frame; above >= 0 && Number.isNaN(frames.startMs[above]); above = frames.parent[above]) {
        frames.startMs[above] = calls.startMs[i];
      }
    }
  }
}
