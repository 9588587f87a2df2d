import { type CallTable, Kind } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { addTo } from '../../core/lists.js';
import { endOf, startOf } from '../rows/timestamps.js';
import { NO_ROW, type SpanTree } from './span-tree.js';
import type { Wrappers } from './wrappers.js';

/** A stream closes within this of the end of its last tool. */
const CLOSING_MS = 20;

/**
 * A stream that stays open while its tools run gives that time to the tools. The model call keeps the rest as one
 * stretch from its start, and the tools, with all that they hold, move up behind it.
 */
export class Streams {
  /** By row: the nearest model or tool span above it. */
  private readonly callAbove: Int32Array;

  constructor(
    private readonly rows: CallTable,
    private readonly tree: SpanTree,
    private readonly wrappers: Wrappers,
  ) {
    this.callAbove = new Int32Array(rows.count);
  }

  trim(spans: readonly number[]): void {
    const { rows, callAbove } = this;
    const { kind, startMs, endMs } = rows;
    const { parentOf } = this.tree;
    if (startMs === null) return;
    let toolsOf: Map<number, number[]> | undefined;
    const freeCalls: number[] = [];
    for (const row of spans) {
      const parent = parentOf[row];
      const above = parent === NO_ROW || kind[parent] <= Kind.Tool ? parent : callAbove[parent];
      callAbove[row] = above;
      const isInModel = above !== NO_ROW && kind[above] === Kind.Model;
      if (!isInModel && kind[row] <= Kind.Tool && parent !== NO_ROW && endOf(rows, row) >= 0) freeCalls.push(row);
      if (kind[row] !== Kind.Tool || !isInModel) continue;
      if (this.wrappers.isWrapper(above) || Number.isNaN(endOf(rows, above)) || Number.isNaN(endOf(rows, row)))
        continue;
      toolsOf ??= new Map();
      addTo(toolsOf, above, row);
    }
    for (const [stream, tools] of this.streamsBesideTools(freeCalls)) {
      toolsOf ??= new Map();
      for (const tool of tools) addTo(toolsOf, stream, tool);
    }
    if (toolsOf === undefined) return;
    const delaysMs = new Map<number, number>();
    for (const [stream, tools] of toolsOf) this.trimStream(stream, tools, delaysMs);
    for (const row of spans) {
      const delayMs = (delaysMs.get(row) ?? 0) + (delaysMs.get(parentOf[row]) ?? 0);
      if (delayMs === 0) continue;
      delaysMs.set(row, delayMs);
      startMs[row] += delayMs;
      if (endMs) endMs[row] += delayMs;
    }
  }

  /** A tool's span may stand beside that of its stream. It starts well after the stream, which ends as its last tool does. */
  private streamsBesideTools(calls: number[]): [stream: number, tools: number[]][] {
    const { rows } = this;
    const { parentOf } = this.tree;
    calls.sort((a, b) => parentOf[a] - parentOf[b] || startOf(rows, a) - startOf(rows, b));
    const found: [number, number[]][] = [];
    let stream = NO_ROW;
    for (const row of calls) {
      if (rows.kind[row] === Kind.Model) stream = this.wrappers.isWrapper(row) ? NO_ROW : row;
      else if (stream !== NO_ROW && parentOf[row] === parentOf[stream] && this.liesIn(row, stream)) {
        if (found.at(-1)?.[0] !== stream) found.push([stream, []]);
        found[found.length - 1][1].push(row);
      }
    }
    return found.filter(([model, tools]) => tools.some((tool) => endOf(rows, model) - endOf(rows, tool) <= CLOSING_MS));
  }

  private liesIn(tool: number, stream: number): boolean {
    const { rows } = this;
    const fromMs = startOf(rows, tool);
    const toMs = endOf(rows, stream);
    return fromMs > startOf(rows, stream) + CLOSING_MS && fromMs < toMs - CLOSING_MS && endOf(rows, tool) <= toMs + 1;
  }

  /** Shortens a stream to its own time, and delays each tool by the part of that which came after the tool. */
  private trimStream(stream: number, tools: number[], delaysMs: Map<number, number>): void {
    const { rows } = this;
    const streamEndMs = endOf(rows, stream);
    let ownMs = 0;
    let busyUntilMs = startOf(rows, stream);
    const ownBeforeMs = tools
      .sort((a, b) => startOf(rows, a) - startOf(rows, b))
      .map((tool) => {
        ownMs += Math.max(0, Math.min(startOf(rows, tool), streamEndMs) - busyUntilMs);
        busyUntilMs = Math.max(busyUntilMs, endOf(rows, tool));
        return ownMs;
      });
    ownMs += Math.max(0, streamEndMs - busyUntilMs);
    for (const [i, tool] of tools.entries()) delaysMs.set(tool, ownMs - ownBeforeMs[i]);
    rows.latencyMs[stream] = roundMs(ownMs);
  }
}
