import { type ColumnOptions, resolveColumns } from '../../../fields/field-names.js';
import type { Notation } from '../../../scan/row.js';
import { type JsonObject, type KindWord, textOf } from '../dialect.js';
import type { EventLog, PlacedRow } from './event-log.js';
import { EventReader, leavesOf, PHASE_KEY } from './event-reader.js';
import { readEventName } from './event-words.js';
import { eventOf, groupBy, type LogEvent, type Pair, pairEvents } from './pairing.js';

/** A log with a record for the start of each call and one for its end, or null if no column of the sample shows such pairs. */
export function openPairedEvents(
  sample: readonly JsonObject[],
  options: ColumnOptions,
  notation: Notation,
): EventLog | null {
  const records = sample.map(leavesOf);
  const startKeys = new Set<string>();
  const seen = new Set<string>();
  for (const { keys, values } of records) {
    for (const [cell, key] of keys.entries()) {
      const text = PHASE_KEY.test(key) ? textOf(values[cell]) : '';
      if (!seen.has(key + text) && readEventName(text).phase === 'start') startKeys.add(key);
      seen.add(key + text);
    }
  }
  let [best, mostPairs]: [EventReader | null, number] = [null, 0];
  for (const key of startKeys) {
    const reader = new EventReader(key, options, notation);
    const events = records.flatMap((record) => reader.read(record, 0) ?? []);
    const pairs = pairEvents(events).filter(({ start, end }) => start && end).length;
    if (pairs > mostPairs) [best, mostPairs] = [reader, pairs];
  }
  return best && new PairedEvents(best, options);
}

class PairedEvents implements EventLog {
  readonly name = 'start and end events';
  private readonly events: LogEvent[] = [];
  private readonly roles = new Map<string, ColumnRoles>();

  constructor(
    private readonly reader: EventReader,
    private readonly options: ColumnOptions,
  ) {}

  add(record: JsonObject, line: number): boolean {
    const event = this.reader.read(leavesOf(record), line);
    if (event) this.events.push(event);
    return event !== null;
  }

  *rows(): Iterable<PlacedRow> {
    const all = pairEvents(this.events);
    // `server_started` never has an end, and is no call that hangs. An end that has its own latency needs no start.
    const paired = new Set(all.filter(({ start, end }) => start && end).map((pair) => eventOf(pair).subject));
    const pairs = all.filter((pair) => {
      const { subject, kind, values } = eventOf(pair);
      const isKnown = paired.has(subject) && !(subject === '' && pair.end?.status && !pair.start);
      return isKnown || kind === 'model' || kind === 'tool' || (!pair.start && this.rolesOf(values).hasLatency);
    });
    const rootOf = rootFinder(pairs);
    for (const [id, group] of groupBy(pairs, (pair) => rootOf(eventOf(pair).run))) {
      const isRun = id !== '' && !this.rolesOf(eventOf(group[0]).values).isSession;
      for (const [runId, run] of isRun ? [[id, group] as const] : splitIntoRuns(id, group))
        yield* this.rowsOfRun(runId, run);
    }
  }

  private *rowsOfRun(runId: string, pairs: Pair[]): Iterable<PlacedRow> {
    const sorted = pairs.toSorted((a, b) => startOf(a) - startOf(b) || endOf(b) - endOf(a) || 0);
    const lastEnd = sorted.reduce((last, { end }) => Math.max(last, end?.order ?? last), Number.NEGATIVE_INFINITY);
    const halves = new Map<string, number>();
    for (const [i, pair] of sorted.entries()) {
      const { start, end } = pair;
      const event = eventOf(pair);
      const fields: JsonObject = { ...start?.values, ...end?.values };
      const roles = this.rolesOf(fields);
      const holdsNext = i + 1 < sorted.length && start !== undefined && endOf(sorted[i + 1]) <= endOf(pair);
      const kind = kindOf(event, roles.hasName, holdsNext, i === 0 && endOf(pair) >= lastEnd && runId !== '');
      if (kind) fields.kind = kind;
      if (runId !== event.run) {
        for (const key of roles.runKeys) delete fields[key];
        fields.run_id = runId;
      }
      if (!roles.hasName) fields.step = event.label || event.subject || undefined;
      if (kind === 'agent') fields.scope ??= event.name || event.label || undefined;
      if (start) fields[`start${start.timeUnit}`] = start.time;
      if (end) fields[`end${end.timeUnit}`] = end.time;
      if (end?.status) fields.outcome = end.status;
      if (!start !== !end && !roles.hasLatency) {
        // The other half may be in the next or the last file of a rotated log, where it is given the same id.
        const key = `${event.subject} ${event.name}`;
        const count = halves.get(key) ?? 0;
        halves.set(key, count + 1);
        fields.span_id ??= `${key} ${count}`;
      }
      yield { line: (end ?? event).line, fields, attributes: [] };
    }
  }

  private rolesOf(values: JsonObject): ColumnRoles {
    const keys = Object.keys(values);
    let roles = this.roles.get(keys.join('\n'));
    if (!roles) {
      const { step, model, latency, run } = resolveColumns(keys, this.options);
      roles = {
        hasName: step.length + model.length > 0,
        hasLatency: latency.length > 0,
        isSession: /session|conversation/i.test(run[0]?.name ?? ''),
        runKeys: run.map(({ name }) => name),
      };
      this.roles.set(keys.join('\n'), roles);
    }
    return roles;
  }
}

/** What some columns of an event give. */
interface ColumnRoles {
  hasName: boolean;
  hasLatency: boolean;
  isSession: boolean;
  runKeys: string[];
}

const startOf = (pair: Pair): number => eventOf(pair).order;
const endOf = ({ end }: Pair): number => end?.order ?? Number.POSITIVE_INFINITY;

/** A node, a step or a nameless request frames the calls inside it, and is the run if it frames them all. */
function kindOf(
  { kind, subject }: LogEvent,
  hasName: boolean,
  holdsCalls: boolean,
  holdsAll: boolean,
): KindWord | undefined {
  if (kind === 'run') return holdsAll ? 'run' : 'agent';
  if (kind !== 'agent' && !(subject === '' && !hasName)) return kind;
  if (!holdsCalls) return undefined;
  return holdsAll ? 'run' : 'agent';
}

/** LangChain's callbacks give each call a run id of its own. Its run is that of its furthest ancestor. */
function rootFinder(pairs: readonly Pair[]): (run: string) => string {
  const roots = new Map<string, string>();
  for (const { run, values } of pairs.map(eventOf).sort((a, b) => a.order - b.order || a.line - b.line)) {
    const [parent] = [values.parent_run_id ?? values.parentRunId ?? values.parent_ids].flat().map(textOf);
    if (parent) roots.set(run, roots.get(parent) ?? parent);
  }
  return (run) => roots.get(run) ?? run;
}

/** Without run ids, or with only a session's, the log's own `run_start` and `run_end` mark the runs, unless they overlap. */
function splitIntoRuns(id: string, pairs: Pair[]): Iterable<readonly [string, Pair[]]> {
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
