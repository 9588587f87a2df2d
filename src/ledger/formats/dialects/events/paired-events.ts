import { formatCount } from '../../../../core/format.js';
import { InputError } from '../../../../core/input-error.js';
import { groupBy } from '../../../../core/lists.js';
import { type ColumnOptions, hasTiming, NO_COLUMN, resolveColumns } from '../../../fields/field-names.js';
import type { Notation } from '../../../scan/row.js';
import type { FlatRecord } from '../../flatten.js';
import { type JsonObject, textOf } from '../dialect.js';
import type { EventLog, PlacedRow } from './event-log.js';
import { ELAPSED_KEY, EventReader, leavesOf, PHASE_KEY } from './event-reader.js';
import { readEventName } from './event-words.js';
import { eventOf, type LogEvent, type Pair, pairEvents } from './pairing.js';
import { endOf, kindAt, rootFinder, settleLoneEvents, splitIntoRuns, startOf } from './structure.js';

/** The events of a file are held until its end, at about 500 bytes each. */
const MOST_EVENTS = 2_000_000;

/** A log with a record for the start of each call and one for its end, or null if no column of the sample shows such pairs. */
export function openPairedEvents(
  sample: readonly JsonObject[],
  options: ColumnOptions,
  notation: Notation,
): EventLog | null {
  const records = sample.map(leavesOf);
  if (records.length === 0) return null;
  // Records that would else have no latency may say start and end in a column of any name.
  const isUntimed = !hasTiming(resolveColumns(records[0].keys, options));
  const reading = hasRunningClock(records, options)
    ? { ...options, fields: { ...options.fields, latency: NO_COLUMN } }
    : options;
  const startKeys = new Set<string>();
  const seen = new Set<string>();
  for (const { keys, values } of records) {
    for (const [cell, key] of keys.entries()) {
      const text = isUntimed || PHASE_KEY.test(key) ? textOf(values[cell]).slice(0, 200) : '';
      if (!seen.has(key + text) && readEventName(text).phase === 'start') startKeys.add(key);
      seen.add(key + text);
    }
  }
  let [best, mostPairs]: [EventReader | null, number] = [null, 0];
  for (const key of startKeys) {
    const reader = new EventReader(key, reading, notation);
    const events = records.flatMap((record) => reader.read(record, 0) ?? []);
    const ended = pairEvents(events).filter(({ end }) => end);
    const pairs = ended.filter(({ start }) => start);
    // A ledger of whole calls, a few of which were also logged as running, is no log of events.
    const isLedger = 2 * pairs.length < ended.length && pairs.every(({ end }) => end?.hasLatency);
    // In a column of another name, a few such words may be chance.
    const isChance = !PHASE_KEY.test(key) && 4 * pairs.length < records.length;
    if (pairs.length > mostPairs && !isLedger && !isChance) [best, mostPairs] = [reader, pairs.length];
  }
  return best && new PairedEvents(best, options);
}

/** Whether `elapsed` is on every record and never falls within a run. Then it is the time since the run began, and no latency. */
function hasRunningClock(records: readonly FlatRecord[], options: ColumnOptions): boolean {
  const {
    latency: [clock],
    run: [run],
  } = resolveColumns(records[0].keys, options);
  if (!clock || clock.isMapped || !ELAPSED_KEY.test(clock.name)) return false;
  const latest = new Map<unknown, number>();
  return records.every(({ keys, values }) => {
    const id = values[keys.indexOf(run?.name)];
    const reading = Number(values[keys.indexOf(clock.name)] ?? Number.NaN);
    const rises = reading >= (latest.get(id) ?? 0);
    latest.set(id, reading);
    return rises;
  });
}

class PairedEvents implements EventLog {
  readonly name = 'paired events';
  private readonly events: LogEvent[] = [];
  private readonly roles = new Map<string, ColumnRoles>();

  constructor(
    private readonly reader: EventReader,
    private readonly options: ColumnOptions,
  ) {}

  add(record: JsonObject, line: number): boolean {
    const event = this.reader.read(leavesOf(record), line);
    if (event && this.events.push(event) > MOST_EVENTS) {
      const problem = `a log of starts and ends may have at most ${formatCount(MOST_EVENTS)} events`;
      throw new InputError(problem, 'Split it into several files, and name them all.');
    }
    return event !== null;
  }

  *rows(): Iterable<PlacedRow> {
    const pairs = settleLoneEvents(pairEvents(this.events));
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
      const kind = kindAt(sorted, i, i === 0 && endOf(pair) >= lastEnd && runId !== '');
      if (kind) fields.kind = kind;
      if (runId !== event.run) {
        for (const key of roles.runKeys) delete fields[key];
        fields.run_id = runId;
      }
      if (!roles.hasName) fields.step = event.name || event.label || event.subject || undefined;
      if (kind === 'agent') fields.scope ??= event.name || event.label || undefined;
      if (start) fields[`start${start.timeUnit}`] = start.time;
      if (end) fields[`end${end.timeUnit}`] = end.time;
      if (end?.status) fields.outcome = end.status;
      if (!start !== !end && !event.hasLatency) {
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
      const { step, model, run } = resolveColumns(keys, this.options);
      roles = {
        hasName: step.length + model.length > 0,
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
  isSession: boolean;
  runKeys: string[];
}
