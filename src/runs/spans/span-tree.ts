import { type CallTable, Kind } from '../../core/call-table.js';
import { sortItems } from '../ordering.js';
import { endOf, startOf } from '../rows/timestamps.js';
import { findDelegations } from './delegations.js';
import { SpanIndex } from './span-ids.js';

export const NO_ROW = -1;
/** How many agents back the one around a row is looked for. */
const MOST_PARALLEL_AGENTS = 32;

enum WalkState {
  NotYet = 0,
  OnPath = 1,
  Done = 2,
}

/** Which span holds which. It is built run by run, and keeps what it finds by row. */
export class SpanTree {
  readonly parentOf: Int32Array;
  /** How many spans hold a row. */
  readonly depthOf: Int32Array;
  private readonly index: SpanIndex | null;
  private readonly visits: Uint8Array;
  private readonly path: Int32Array;

  constructor(
    private readonly rows: CallTable,
    mostRows: number,
  ) {
    this.parentOf = new Int32Array(rows.count).fill(NO_ROW);
    this.depthOf = new Int32Array(rows.count);
    this.index = rows.span && new SpanIndex(rows, rows.span.codes, rows.span.names.size);
    this.visits = new Uint8Array(rows.count);
    this.path = new Int32Array(mostRows);
  }

  /** Links the first `count` of `members`, which are one run. Gives its spans, each after the one that holds it. */
  link(members: Int32Array, count: number): number[] {
    const { rows, index, parentOf } = this;
    const { kind, parent } = rows;
    let kept = 0;
    for (let i = 0; i < count; i++) {
      if (kind[members[i]] !== Kind.Attempt && kind[members[i]] !== Kind.Ignored) members[kept++] = members[i];
    }
    if (index) kept = index.load(members, kept);
    let hasParents = false;
    let hasAgents = false;
    for (let i = 0; i < kept; i++) {
      const row = members[i];
      if (index && parent) parentOf[row] = index.rowOf(parent.codes[row]);
      hasParents ||= parent !== null && parent.codes[row] !== 0;
      hasAgents ||= kind[row] === Kind.Agent;
    }
    if (hasAgents && !hasParents) this.nestByTime(members.subarray(0, kept));
    if (hasAgents) findDelegations(rows, members.subarray(0, kept), parentOf);
    return this.parentsFirst(members, kept);
  }

  /** Without parent ids, a row belongs to the agent that it names as its scope, or else to the innermost around it. */
  private nestByTime(spans: Int32Array): void {
    const { rows, parentOf } = this;
    const { kind, latencyMs, scope } = rows;
    const timed = spans.filter((row) => kind[row] !== Kind.Run && !Number.isNaN(endOf(rows, row)));
    const isAgent = (row: number): number => Number(kind[row] === Kind.Agent);
    sortItems(
      timed,
      timed.length,
      (a, b) => startOf(rows, a) - startOf(rows, b) || latencyMs[b] - latencyMs[a] || isAgent(b) - isAgent(a),
    );
    const open: number[] = [];
    const lastOfName = new Map<string, number>();
    const holds = (agent: number, row: number): boolean => endOf(rows, row) <= endOf(rows, agent) + 1;
    for (const row of timed) {
      while (open.length > 0 && endOf(rows, open[open.length - 1]) <= startOf(rows, row)) open.pop();
      const named =
        scope?.codes[row] && !isAgent(row) ? lastOfName.get(scope.names.nameOf(scope.codes[row])) : undefined;
      const around = named ?? open.slice(-MOST_PARALLEL_AGENTS).findLast((agent) => holds(agent, row));
      if (around !== undefined && holds(around, row)) parentOf[row] = around;
      if (!isAgent(row)) continue;
      open.push(row);
      lastOfName.set(agentNameOf(rows, row), row);
    }
  }

  private parentsFirst(spans: Int32Array, count: number): number[] {
    const { parentOf, depthOf, visits, path } = this;
    const ordered: number[] = [];
    for (let i = 0; i < count; i++) {
      let length = 0;
      let row = spans[i];
      for (; row !== NO_ROW && visits[row] === WalkState.NotYet; row = parentOf[row]) {
        visits[row] = WalkState.OnPath;
        path[length++] = row;
      }
      // Spans that are their own ancestors hold nothing: they become orphans.
      if (row !== NO_ROW && visits[row] === WalkState.OnPath) {
        for (let at = path.lastIndexOf(row, length - 1); at < length; at++) parentOf[path[at]] = NO_ROW;
      }
      while (length > 0) {
        const next = path[--length];
        visits[next] = WalkState.Done;
        depthOf[next] = parentOf[next] === NO_ROW ? 0 : depthOf[parentOf[next]] + 1;
        ordered.push(next);
      }
    }
    return ordered;
  }
}

/** The name of an agent or node; empty if it has none. A plain row may give it as its step. */
export function agentNameOf({ scope, source, frameName }: CallTable, row: number): string {
  if (scope?.codes[row]) return scope.names.nameOf(scope.codes[row]);
  return frameName && !source?.codes[row] ? frameName.names.nameOf(frameName.codes[row]) : '';
}
