/** What the pairs of a log are to each other: which are calls, which frame them, and which form a run. */

import { groupBy } from '../../../../core/lists.js';
import { type KindWord, textOf } from '../dialect.js';
import { eventOf, type LogEvent, type Pair } from './pairing.js';

export const startOf = (pair: Pair): number => eventOf(pair).order;
export const endOf = ({ end }: Pair): number => end?.order ?? Number.POSITIVE_INFINITY;

/**
 * Some events only sound like half of a call. `server_started` is left out. A `tool_call` that never has a result is
 * no call that hangs either, but it shows that its run was under way at that instant.
 */
export function settleLoneEvents(pairs: Pair[]): Pair[] {
  const kept = new Set<Pair>();
  for (const alike of groupBy(pairs, (pair) => eventOf(pair).subject).values()) {
    const hasEnds = alike.some(({ end }) => end);
    const hasStarts = alike.some(({ start }) => start);
    for (const pair of alike) {
      const { kind, subject, name, status, hasLatency } = eventOf(pair);
      const isCall = kind === 'model' || kind === 'tool';
      const isOnlyCall = isCall && alike.length === 1;
      // An error that names nothing and ended nothing is only a line of the log.
      const isKeptEnd = status ? isCall || name !== '' || (hasStarts && subject !== '') : hasStarts || isOnlyCall;
      if (pair.start ? hasEnds || isOnlyCall : isKeptEnd || hasLatency || kind === 'run') kept.add(pair);
      else if (isCall) kept.add(Object.assign(pair, asInstant(eventOf(pair))));
    }
  }
  return pairs.filter((pair) => kept.has(pair));
}

const asInstant = (event: LogEvent): Pair => ({ start: { ...event, kind: 'span' }, end: { ...event, kind: 'span' } });

/** How many later pairs are looked at to tell whether one lies inside. */
const LOOK_AHEAD = 64;
/** Two of these that overlap are one inside the other. Two steps or nodes that overlap run in parallel. */
const NESTS_IN_ITSELF = /^(chain|span|agent|graph)\b/;

/**
 * The kind of the pair at `index` among those of one run, which are in order of start. A node or a step frames the
 * calls inside it, and is the run if it frames them all. If there are none inside, it is a call itself.
 */
export function kindAt(pairs: readonly Pair[], index: number, holdsAll: boolean): KindWord | undefined {
  const pair = pairs[index];
  const { kind, subject, name } = eventOf(pair);
  if (kind !== undefined && kind !== 'agent') return kind;
  const mayFrame = kind === 'agent' || (name === '' && (subject === '' || holdsAll));
  if (!mayFrame || !pair.start) return undefined;
  const isFrame = pairs.slice(index + 1, index + 1 + LOOK_AHEAD).some((later) => {
    const inner = eventOf(later);
    if (endOf(later) > endOf(pair) || startOf(later) >= endOf(pair)) return false;
    if (inner.subject === subject) return NESTS_IN_ITSELF.test(subject);
    // An unknown word, as in `swarm_start`, frames only what is known to be smaller.
    return kind === 'agent' || subject === '' || inner.kind !== undefined;
  });
  if (!isFrame) return undefined;
  return holdsAll ? 'run' : 'agent';
}

/** LangChain's callbacks give each call a run id of its own. Its run is that of its furthest ancestor. */
export function rootFinder(pairs: readonly Pair[]): (run: string) => string {
  const roots = new Map<string, string>();
  for (const { run, values } of pairs.map(eventOf).sort((a, b) => a.order - b.order || a.line - b.line)) {
    const [parent] = [values.parent_run_id ?? values.parentRunId ?? values.parent_ids].flat().map(textOf);
    if (parent) roots.set(run, roots.get(parent) ?? parent);
  }
  return (run) => roots.get(run) ?? run;
}

/** Without run ids, or with only a session's, the log's own `run_start` and `run_end` mark the runs, unless they overlap. */
export function splitIntoRuns(id: string, pairs: Pair[]): Iterable<readonly [string, Pair[]]> {
  const subjects = groupBy(
    pairs.filter((pair) => pair.start?.kind === 'run'),
    (pair) => eventOf(pair).subject,
  );
  // A session holds turns, so the runs are those that there are most of.
  const [runs] = [...subjects.values()].sort((a, b) => b.length - a.length);
  const overlap = runs?.some((run, i) => i > 0 && runs[i - 1].end && startOf(run) < endOf(runs[i - 1]));
  if (!runs || overlap || (runs.length === 1 && id !== '')) return [[id, pairs]];
  const ownRuns = new Set(runs);
  const inner = pairs.filter((pair) => ownRuns.has(pair) || eventOf(pair).kind !== 'run');
  let runId = id;
  return groupBy(inner, (pair) => {
    if (ownRuns.has(pair)) runId = `${id} ${textOf(pair.start?.time)} (line ${pair.start?.line})`.trim();
    return runId;
  });
}
