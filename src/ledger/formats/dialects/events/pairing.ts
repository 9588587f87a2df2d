import { groupBy } from '../../../../core/lists.js';
import type { JsonObject, KindWord } from '../dialect.js';
import type { EventName } from './event-words.js';

/** The start or the end of something. */
export interface LogEvent extends Omit<EventName, 'subject'> {
  line: number;
  /** Only for putting events in order: its unit may be unknown. */
  order: number;
  /** The time as it was written, and the suffix for the unit that its column names, such as `_ms`. */
  time: unknown;
  timeUnit: string;
  /** An end may say how long its call took. */
  hasLatency: boolean;
  run: string;
  /** The same for a start and its end, as `tool` is for `tool_start` and `tool_error`. */
  subject: string;
  kind?: KindWord;
  /** The words of the event's name that may serve as its step. */
  label: string;
  /** The step, tool or model that a column names. */
  name: string;
  /** The values of the columns that may be the id of a call. */
  ids: Record<string, string>;
  /** The columns that mean something in a ledger. */
  values: JsonObject;
}

/** One of the two is missing where a call never ended, or the log starts in the middle of it. */
export interface Pair {
  start?: LogEvent;
  end?: LogEvent;
}

export const eventOf = ({ start, end }: Pair): LogEvent => (start ?? end) as LogEvent;

const mayHoldCalls = ({ kind }: LogEvent): boolean => kind === 'agent' || kind === 'run';

/** Pairs that wait for their end. One pair waits in several queues, and counts as gone from all once it has its end. */
class Queues {
  private readonly queues = new Map<string, { pairs: Pair[]; first: number }>();

  add(key: string, pair: Pair): void {
    const queue = this.queues.get(key);
    if (queue) queue.pairs.push(pair);
    else this.queues.set(key, { pairs: [pair], first: 0 });
  }

  find(key: string, which: 'oldest' | 'newest'): Pair | undefined {
    const queue = this.queues.get(key);
    if (!queue) return undefined;
    const { pairs } = queue;
    while (pairs.length > queue.first && pairs[pairs.length - 1].end) pairs.pop();
    while (pairs[queue.first]?.end) queue.first++;
    return which === 'oldest' || pairs.length === queue.first ? pairs[queue.first] : pairs.at(-1);
  }
}

/**
 * Gives each end its start: the one with its id, else the one with its name, else any of its subject. Among several,
 * calls end in the order in which they started, and what nests ends from the inside out.
 */
export function pairEvents(events: readonly LogEvent[]): Pair[] {
  const idColumns = findIdColumns(events);
  const pairs: Pair[] = [];
  for (const run of groupBy(inOrder(events), (event) => event.run).values()) {
    const waiting = new Queues();
    for (const event of withoutRepeats(run)) {
      const { subject, name } = event;
      const id = event.ids[idColumns.get(subject) ?? ''];
      if (event.phase === 'start') {
        const pair = { start: event };
        pairs.push(pair);
        for (const key of [subject, `${subject} named ${name}`]) waiting.add(key, pair);
        if (id) for (const key of [`${subject} id ${id}`, `${subject} id ${id} ${name}`]) waiting.add(key, pair);
        if (!mayHoldCalls(event)) for (const key of ['call ', `call ${name}`]) waiting.add(key, pair);
        continue;
      }
      const which = mayHoldCalls(event) ? 'newest' : 'oldest';
      const keys = name ? [`${subject} named ${name}`, `${subject} named `] : [subject];
      // The model that answers may have a longer name than the one that was asked for.
      if (event.kind === 'model') keys.push(subject);
      let pair: Pair | undefined;
      for (const key of id ? [`${subject} id ${id} ${name}`, `${subject} id ${id}`] : keys)
        pair ??= waiting.find(key, which);
      // An event that is only called `error` ends the call that was running.
      if (event.status && subject === '') pair ??= waiting.find(`call ${name}`, 'newest');
      if (pair) pair.end = event;
      else pairs.push({ end: event });
    }
  }
  return pairs;
}

/** A log may tell of one call twice, as `tool_call` and then `tool_start`. The word that says it outright counts. */
function withoutRepeats(run: LogEvent[]): LogEvent[] {
  if (run.every(({ isImplied }) => !isImplied)) return run;
  const repeats = new Set<LogEvent>();
  const calls = run.filter(({ kind }) => kind === 'model' || kind === 'tool');
  for (const alike of groupBy(calls, ({ subject }) => subject).values()) {
    const those = (phase: string, isImplied: boolean): LogEvent[] =>
      alike.filter((event) => event.phase === phase && Boolean(event.isImplied) === isImplied);
    const [starts, impliedStarts] = [those('start', false), those('start', true)];
    const [ends, impliedEnds] = [those('end', false), those('end', true)];
    if (starts.length >= Math.max(1, ends.length, impliedEnds.length))
      for (const event of impliedStarts) repeats.add(event);
    if (ends.length >= Math.max(1, starts.length, impliedStarts.length))
      for (const event of impliedEnds) repeats.add(event);
  }
  return run.filter((event) => !repeats.has(event));
}

/** By time. Events of one instant keep the order in which they were logged, also in an export with the newest first. */
function inOrder(events: readonly LogEvent[]): LogEvent[] {
  const falls = events.filter((event, i) => i > 0 && event.order < events[i - 1].order).length;
  const rises = events.filter((event, i) => i > 0 && event.order > events[i - 1].order).length;
  return (falls > rises ? events.toReversed() : [...events]).sort((a, b) => a.order - b.order);
}

/** For each subject, the column in which most values belong to just one start and one end. An id of each event has none. */
function findIdColumns(events: readonly LogEvent[]): Map<string, string> {
  const best = new Map<string, string>();
  for (const [subject, alike] of groupBy(events, (event) => event.subject)) {
    let mostPairs = 0;
    for (const column of new Set(alike.flatMap(({ ids }) => Object.keys(ids)))) {
      const groups = groupBy(alike, ({ run, ids }) => (ids[column] ? `${run} ${ids[column]}` : ''));
      groups.delete('');
      const pairs = [...groups.values()].filter((same) => same.length === 2 && same[0].phase !== same[1].phase).length;
      if (pairs <= mostPairs) continue;
      mostPairs = pairs;
      best.set(subject, column);
    }
  }
  return best;
}
