import { Kind } from '../../core/call-table.js';
import { type DesignScope, type StepKind, scopesOf } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { byText } from '../../core/lists.js';
import type { ScopeFigures } from '../../core/reports/analyze.js';
import { FrameRole } from '../../core/run-table.js';
import { percentilesOf } from '../../stats/percentile.js';
import type { FlowRuns } from '../flows.js';
import { byName, matchDesign } from '../match-design.js';
import { perRun } from '../profile.js';

interface ScopeTally {
  latenciesMs: number[];
  startsMs: number;
  calls: number;
  idleMs: number;
}

/** The figures of a flow's sub-agents and graph nodes, in the order in which runs tend to reach them. */
export function measureScopes({ runs, counted }: FlowRuns): Omit<ScopeFigures, 'lineItemMs'>[] {
  const { frames, firstCall } = runs;
  if (!frames) return [];
  const tallies = new Map<number, ScopeTally>();
  for (const run of counted) {
    const first = frames.firstFrame[run];
    const count = frames.firstFrame[run + 1] - first;
    const [calls, idleMs] = [new Array<number>(count).fill(0), new Array<number>(count).fill(0)];
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      if (frames.scopeOfCall[call] >= 0 && runs.calls.kind[call] !== Kind.Queue)
        calls[frames.scopeOfCall[call] - first]++;
    }
    // A frame comes after the one that holds it, so going backwards adds each into its scope before that is read.
    for (let i = count - 1; i >= 0; i--) {
      const frame = first + i;
      idleMs[i] += frames.idleMs[frame];
      if (frames.parent[frame] >= 0) {
        calls[frames.parent[frame] - first] += calls[i];
        idleMs[frames.parent[frame] - first] += idleMs[i];
      }
      if (frames.role[frame] !== FrameRole.Scope || !(frames.latencyMs[frame] >= 0)) continue;
      const tally = tallies.get(frames.name[frame]) ?? { latenciesMs: [], startsMs: 0, calls: 0, idleMs: 0 };
      tallies.set(frames.name[frame], tally);
      tally.latenciesMs.push(roundMs(frames.latencyMs[frame]));
      tally.startsMs += frames.startMs[frame];
      tally.calls += calls[i];
      tally.idleMs += idleMs[i];
    }
  }
  return Array.from(tallies, ([code, tally]) => ({ name: frames.names.nameOf(code), ...tally }))
    .sort((a, b) => a.startsMs / a.latenciesMs.length - b.startsMs / b.latenciesMs.length || byText(a.name, b.name))
    .map(({ name, latenciesMs, calls, idleMs }) => ({
      name,
      count: latenciesMs.length,
      latencyMs: percentilesOf(Float64Array.from(latenciesMs)),
      calls: perRun(calls, latenciesMs.length),
      idleMs: roundMs(idleMs / latenciesMs.length),
    }));
}

/** What a design allows a scope, and whether it means the calls of a step at all by that step's name. */
interface ScopeLimits {
  of(scope: string): DesignScope | undefined;
  isForCalls(step: string): boolean;
}

/**
 * A sub-agent's model calls go by its name too. So a design's step of the same kind as the ledger's means the calls, and
 * one of another kind means the scope of that name, as a `scope` always does.
 */
export function scopeLimits(
  { flow, runs }: FlowRuns,
  steps: readonly { name: string; kind: StepKind }[],
  scopes: readonly { name: string }[],
): ScopeLimits {
  const { stepNamed } = matchDesign(flow, runs.rows);
  const designed = byName(scopesOf(flow.steps), ({ name }) => name);
  const measuredStep = byName(steps, ({ name }) => name);
  const measuredScope = byName(scopes, ({ name }) => name);
  const isForCalls = (name: string): boolean => {
    const step = stepNamed(name);
    const isAlike = step?.kind === measuredStep(name)?.kind;
    if (step?.isScope) return isAlike && !measuredScope(name);
    return isAlike || !step || !measuredScope(name);
  };
  return { isForCalls, of: (name) => designed(name) ?? (isForCalls(name) ? undefined : stepNamed(name)) };
}
