import {
  type Dialect,
  type DialectRow,
  hasAny,
  hasOwnNames,
  type JsonObject,
  kindOrRoot,
  type OwnFields,
  objectOf,
  objectsIn,
  textOf,
} from './dialect.js';
import { failureOf } from './spans/conventions.js';

const KINDS = new Map<string, OwnFields['kind']>([
  ['GENERATION', 'model'],
  ['EMBEDDING', 'model'],
  ['TOOL', 'tool'],
  ['RETRIEVER', 'tool'],
  ['AGENT', 'agent'],
  ['EVENT', 'span'],
]);

const isObservation = (record: JsonObject): boolean =>
  'type' in record &&
  'id' in record &&
  hasAny(record, 'startTime', 'start_time') &&
  (hasAny(record, 'parentObservationId', 'parent_observation_id') ||
    (hasAny(record, 'traceId', 'trace_id') && hasAny(record, 'level', 'completionStartTime') && !hasOwnNames(record)));

/** Langfuse observations from the API, the UI and blob exports, alone or inside their trace. */
export const langfuse: Dialect = {
  name: 'Langfuse',
  matches: (record) =>
    isObservation(record) ||
    ('observations' in record && hasAny(record, 'trace', 'htmlPath', 'projectId', 'timestamp') && !hasOwnNames(record)),
  rows(record): DialectRow[] {
    if (isObservation(record)) return [observationRow(record, {})];
    const trace = objectOf(record.trace ?? record);
    // A download lists the observations both beside the trace and inside it.
    const observations = objectsIn(record.observations ?? trace.observations);
    if (observations.length > 0) return observations.map((observation) => observationRow(observation, trace));
    // The list of traces has only the observations' ids, and its latency is in seconds.
    return [
      {
        fields: {
          run_id: trace.id,
          kind: 'run',
          start: trace.timestamp,
          latency_s: trace.latency,
          cost_usd: trace.totalCost,
        },
        attributes: [trace],
      },
    ];
  },
};

/** The unit of an observation's `latency` depends on how it was exported, so only its start and end are used. */
function observationRow(row: JsonObject, trace: JsonObject): DialectRow {
  const type = textOf(row.type).toUpperCase();
  const parent = row.parentObservationId ?? row.parent_observation_id;
  const start = row.startTime ?? row.start_time;
  const model = row.model ?? row.providedModelName ?? row.provided_model_name;
  return {
    attributes: [row, objectOf(row.metadata), { trace }],
    fields: {
      run_id: row.traceId ?? row.trace_id ?? trace.id,
      span_id: row.id,
      parent_id: parent,
      kind: kindOrRoot(KINDS.get(type), !parent),
      step: row.name || model,
      provider: model,
      start,
      end: type === 'EVENT' ? start : (row.endTime ?? row.end_time),
      first_token_time: row.completionStartTime ?? row.completion_start_time,
      cost_usd:
        row.calculatedTotalCost ??
        row.totalCost ??
        row.total_cost ??
        objectOf(row.costDetails ?? row.cost_details).total,
      error: row.level === 'ERROR' ? failureOf(row.statusMessage ?? row.status_message) : null,
    },
  };
}
