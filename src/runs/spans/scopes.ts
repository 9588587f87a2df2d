import { type CallTable, Kind, Mark } from '../../core/call-table.js';
import { NameList } from './name-list.js';
import { agentNameOf, NO_ROW, type SpanTree } from './span-tree.js';
import { Holds, type Wrappers } from './wrappers.js';

/** Finds the sub-agents, graph nodes and tools that hold calls, and names model calls after them. */
export class Scopes {
  readonly names: NameList;
  /** By row: its name as a code of `names` if it is a scope, else 0. */
  readonly nameOf: Int32Array;
  /** By row: the innermost scope above it, and the innermost that may give a model call its step. */
  readonly scopeAbove: Int32Array;
  private readonly agentAbove: Int32Array;
  /** By row: how many model calls and scopes with calls lie below it. */
  private readonly workBelow: Int32Array;
  /** The names that some run shows to be of a sub-agent. The one agent below an HTTP root is none. */
  private readonly subAgents = new Set<number>();

  constructor(
    private readonly rows: CallTable,
    private readonly tree: SpanTree,
    private readonly wrappers: Wrappers,
  ) {
    this.names = new NameList(rows.scope?.names);
    this.nameOf = new Int32Array(rows.count);
    this.scopeAbove = new Int32Array(rows.count).fill(NO_ROW);
    this.agentAbove = new Int32Array(rows.count).fill(NO_ROW);
    this.workBelow = new Int32Array(rows.count);
  }

  /** Finds the scopes among a run's spans. Its wrappers must still have their own kinds. */
  find(spans: readonly number[]): void {
    const { rows, nameOf, scopeAbove, agentAbove, wrappers } = this;
    const { parentOf } = this.tree;
    const isHandoff = this.isHandoff(spans);
    let hasScopes = false;
    for (const row of spans) {
      const parent = parentOf[row];
      if (parent !== NO_ROW) {
        const namesSteps =
          nameOf[parent] !== 0 && (rows.kind[parent] !== Kind.Tool || wrappers.holds[parent] & Holds.Agent);
        scopeAbove[row] = nameOf[parent] === 0 ? scopeAbove[parent] : parent;
        agentAbove[row] = namesSteps ? parent : agentAbove[parent];
      }
      const name = this.scopeNameOf(row, isHandoff);
      // A subgraph has the name of the node that runs it.
      if (name !== 0 && (scopeAbove[row] === NO_ROW || name !== nameOf[scopeAbove[row]])) nameOf[row] = name;
      hasScopes ||= nameOf[row] !== 0;
    }
    if (hasScopes) this.findSubAgents(spans, isHandoff);
  }

  /** A call that two libraries recorded is in the scope that either shows. */
  share(inner: number, outer: number): void {
    const { scopeAbove, agentAbove } = this;
    const depthOf = (scope: number): number => (scope === NO_ROW ? -1 : this.tree.depthOf[scope]);
    if (depthOf(scopeAbove[outer]) <= depthOf(scopeAbove[inner])) return;
    scopeAbove[inner] = scopeAbove[outer];
    agentAbove[inner] = agentAbove[outer];
  }

  /** Once all runs are through, gives each call its scope, and each traced model call its sub-agent as its step. */
  nameCalls(): void {
    const { rows, nameOf, scopeAbove, agentAbove, names } = this;
    const { kind, marks, source } = rows;
    if (names.size === 1) return;
    const scopes = rows.scope?.codes ?? new Int32Array(rows.count);
    const steps = new NameList(rows.step.names);
    const stepOfScope: number[] = [];
    for (let row = 0; row < rows.count; row++) {
      if (kind[row] > Kind.Queue || scopeAbove[row] === NO_ROW) continue;
      const isTraced = Boolean(source?.codes[row]);
      if (isTraced || scopes[row] === 0) scopes[row] = nameOf[scopeAbove[row]];
      if (!isTraced || kind[row] !== Kind.Model || marks[row] & Mark.StepNamed || agentAbove[row] === NO_ROW) continue;
      const agent = nameOf[agentAbove[row]];
      if (!this.subAgents.has(agent)) continue;
      stepOfScope[agent] ??= steps.codeOf(names.nameOf(agent));
      rows.step.codes[row] = stepOfScope[agent];
      marks[row] |= Mark.StepNamed;
    }
    rows.scope = { codes: scopes, names };
    rows.step = { codes: rows.step.codes, names: steps };
  }

  private scopeNameOf(row: number, isHandoff: boolean): number {
    const { rows, names } = this;
    const kind = rows.kind[row];
    if (kind === Kind.Agent || (kind === Kind.Run && isHandoff && rows.scope?.codes[row])) {
      return rows.scope?.codes[row] || names.codeOf(agentNameOf(rows, row));
    }
    const wrapsAgent = kind === Kind.Tool && this.wrappers.holds[row] & Holds.Model;
    return wrapsAgent && !this.isSoleRoot(row) ? names.codeOf(rows.step.names.nameOf(rows.step.codes[row])) : 0;
  }

  private isSoleRoot(row: number): boolean {
    return this.rows.parent?.codes[row] === 0 && this.rows.source?.codes[row] !== 0 && this.tree.depthOf[row] === 0;
  }

  /** Whether agents of different names stand side by side at the top of the run, as after a handoff. */
  private isHandoff(spans: readonly number[]): boolean {
    const { kind, scope } = this.rows;
    let first = 0;
    for (const row of spans) {
      const isTopAgent = (kind[row] === Kind.Run || kind[row] === Kind.Agent) && this.tree.parentOf[row] === NO_ROW;
      if (!isTopAgent || !scope?.codes[row]) continue;
      first ||= scope.codes[row];
      if (scope.codes[row] !== first) return true;
    }
    return false;
  }

  /** A scope is a sub-agent if another agent holds it, or if there is work outside it under the same top span. */
  private findSubAgents(spans: readonly number[], isHandoff: boolean): void {
    const { rows, workBelow, nameOf, scopeAbove, wrappers } = this;
    const { parentOf } = this.tree;
    const isWork = (row: number): boolean =>
      wrappers.isWrapper(row) ? nameOf[row] !== 0 : rows.kind[row] === Kind.Model;
    const workOf = (row: number): number => workBelow[row] + Number(isWork(row));
    for (let i = spans.length - 1; i >= 0; i--) {
      if (parentOf[spans[i]] !== NO_ROW) workBelow[parentOf[spans[i]]] += workOf(spans[i]);
    }
    // The spans that the whole of a top span's work goes through, as long as none of them is an agent.
    const trunk = new Set<number>();
    for (const row of spans) {
      const parent = parentOf[row];
      const isOnTrunk = parent === NO_ROW ? !isHandoff : trunk.has(parent) && workOf(row) === workBelow[parent];
      if (nameOf[row] !== 0 && (!isOnTrunk || scopeAbove[row] !== NO_ROW)) this.subAgents.add(nameOf[row]);
      const isRootAgent = rows.kind[row] === Kind.Run && Boolean(rows.scope?.codes[row]);
      if (isOnTrunk && !isRootAgent) trunk.add(row);
    }
  }
}
