import { type CallTable, Kind } from '../../core/call-table.js';
import { leastWhole } from '../../stats/binomial.js';
import { copyGroup, type Groups, largestGroup, sortItems } from '../ordering.js';
import { hasKind } from '../rows/columns.js';
import { SpanIndex } from '../rows/repeats.js';
import { dropTwins, inherit } from './twins.js';

const NONE = -1;
const SEVERAL = -2;
const [UNSEEN, ON_PATH, SEEN] = [0, 1, 2];

const isCall = (kind: number): boolean => kind <= Kind.Tool;

export function readSpanTrees(rows: CallTable, groups: Groups): void {
  const { span, parent, kind, startMs } = rows;
  if (span === null && rows.source === null && !hasKind(rows, Kind.Agent)) return;
  const members = new Int32Array(largestGroup(groups.bounds));
  const spans = span && new SpanIndex(rows, span.codes, span.names.size);
  const nesting = spans && parent && new Nesting(rows, spans, parent.codes);
  for (let group = 0; group < groups.bounds.length - 1; group++) {
    let count = copyGroup(groups, group, members);
    if (spans) count = spans.load(members, count);
    nesting?.unwrap(members, count);
    unwrapDelegations(rows, members, count);
    if (rows.source === null || startMs === null) continue;
    const calls = members.subarray(0, count).filter((row) => isCall(kind[row]) && startMs[row] >= 0);
    sortItems(calls, calls.length, (a, b) => startMs[a] - startMs[b]);
    dropTwins(rows, calls, calls.length);
  }
}

/** Tells calls from the spans that only wrap them. A wrapper's kind becomes `Other`, or `Run` if it is the run's one root. */
export class Nesting {
  // By row, since a parent is known by its row.
  private readonly parentOf: Int32Array;
  private readonly state: Uint8Array;
  private readonly isWrapper: Uint8Array;
  private readonly soleCall: Int32Array;

  constructor(
    private readonly rows: CallTable,
    private readonly index: SpanIndex,
    private readonly parents: Int32Array,
  ) {
    this.parentOf = new Int32Array(rows.count);
    this.state = new Uint8Array(rows.count);
    this.isWrapper = new Uint8Array(rows.count);
    this.soleCall = new Int32Array(rows.costUsd || rows.ttftMs ? rows.count : 0).fill(NONE);
  }

  unwrap(members: Int32Array, count: number): void {
    const { parentOf, isWrapper, parents, index } = this;
    const { kind } = this.rows;
    let [roots, root] = [0, NONE];
    for (let i = 0; i < count; i++) parentOf[members[i]] = index.rowOf(parents[members[i]]);
    for (let i = 0; i < count; i++) this.cutCycleAbove(members[i]);
    for (let i = 0; i < count; i++) {
      const row = members[i];
      if (parents[row] === 0 && kind[row] !== Kind.Attempt) [roots, root] = [roots + 1, row];
      if (kind[row] === Kind.Run && parentOf[row] !== NONE) kind[row] = Kind.Agent;
      if (!isCall(kind[row])) continue;
      for (let above = parentOf[row]; above !== NONE && !isWrapper[above]; above = parentOf[above])
        isWrapper[above] = 1;
    }
    if (this.soleCall.length > 0) this.passDown(members, count);
    for (let i = 0; i < count; i++)
      if (isWrapper[members[i]] && isCall(kind[members[i]])) kind[members[i]] = Kind.Other;
    if (roots === 1 && isWrapper[root]) kind[root] = Kind.Run;
  }

  /** Spans that are their own ancestors wrap nothing: they become orphans. */
  private cutCycleAbove(start: number): void {
    const { parentOf, state } = this;
    let row = start;
    for (; row !== NONE && state[row] === UNSEEN; row = parentOf[row]) state[row] = ON_PATH;
    const inCycle = row !== NONE && state[row] === ON_PATH ? row : NONE;
    for (row = start; row !== NONE && state[row] === ON_PATH; row = parentOf[row]) state[row] = SEEN;
    for (row = inCycle; row !== NONE; ) {
      const next = parentOf[row];
      parentOf[row] = NONE;
      row = next;
    }
  }

  /** A framework's model span often has the cost or first token that the client's span inside it lacks. */
  private passDown(members: Int32Array, count: number): void {
    const { parentOf, isWrapper, soleCall, rows } = this;
    const { kind } = rows;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      if (kind[row] !== Kind.Model || isWrapper[row]) continue;
      for (let above = parentOf[row]; above !== NONE && soleCall[above] !== SEVERAL; above = parentOf[above]) {
        soleCall[above] = soleCall[above] === NONE ? row : SEVERAL;
      }
    }
    for (let i = 0; i < count; i++) {
      if (kind[members[i]] === Kind.Model && soleCall[members[i]] >= 0) inherit(rows, soleCall[members[i]], members[i]);
    }
  }
}

/** A tool whose time holds a whole agent span only waits for that agent, whose own calls are the calls. */
export function unwrapDelegations({ kind, startMs, latencyMs }: CallTable, members: Int32Array, count: number): void {
  if (startMs === null) return;
  const agents: number[] = [];
  for (let i = 0; i < count; i++) {
    const row = members[i];
    if (kind[row] === Kind.Agent && startMs[row] + latencyMs[row] >= 0) agents.push(row);
  }
  if (agents.length === 0) return;
  agents.sort((a, b) => startMs[a] - startMs[b]);
  const endOf = (row: number): number => startMs[row] + latencyMs[row];
  // For each agent, the one that ends first among it and those that start later.
  const firstToEnd = [...agents];
  for (let i = agents.length - 2; i >= 0; i--)
    if (endOf(firstToEnd[i + 1]) < endOf(agents[i])) firstToEnd[i] = firstToEnd[i + 1];
  for (let i = 0; i < count; i++) {
    const row = members[i];
    if (kind[row] !== Kind.Tool) continue;
    const agent = firstToEnd[leastWhole(0, agents.length, (at) => startMs[agents[at]] >= startMs[row])];
    if (agent !== undefined && endOf(agent) <= endOf(row) && latencyMs[agent] < latencyMs[row]) kind[row] = Kind.Other;
  }
}
