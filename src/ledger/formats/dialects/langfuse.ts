import {
  type Dialect,
  type DialectRow,
  decoded,
  hasAny,
  hasOwnNames,
  type JsonObject,
  kindsByWord,
  type Needs,
  type OwnFields,
  objectOf,
  objectsIn,
  textOf,
  whole,
} from './dialect.js';
import { addFailure } from './facts/failure.js';
import { addNames, graphNodeIn, METADATA_NEEDS } from './facts/names.js';
import { addTokens, dropUnknownPrice, langfuseCounts, type TokenCounts } from './facts/tokens.js';

const KINDS = kindsByWord({
  model: 'generation embedding',
  tool: 'tool retriever',
  agent: 'agent',
  evaluator: 'evaluator',
  span: 'event',
});

const OBSERVATION_NEEDS = {
  ...whole(`id type name level traceId trace_id parentObservationId parent_observation_id statusMessage status_message
    startTime start_time endTime end_time completionStartTime completion_start_time
    model providedModelName provided_model_name calculatedTotalCost totalCost total_cost costDetails cost_details
    usage usageDetails usage_details promptTokens completionTokens inputUsage outputUsage inputTokens outputTokens`),
  metadata: METADATA_NEEDS,
};
const TRACE_NEEDS = { ...whole('id timestamp latency latencyMs totalCost'), observations: OBSERVATION_NEEDS };
const NEEDS: Needs = { ...OBSERVATION_NEEDS, ...TRACE_NEEDS, trace: TRACE_NEEDS };

const isObservation = (record: JsonObject): boolean =>
  'type' in record &&
  'id' in record &&
  hasAny(record, 'startTime', 'start_time') &&
  (hasAny(record, 'parentObservationId', 'parent_observation_id') ||
    (hasAny(record, 'traceId', 'trace_id') && hasAny(record, 'level', 'completionStartTime') && !hasOwnNames(record)));

/** A row of the table of traces, as the UI exports it. */
const isTraceRow = (record: JsonObject): boolean =>
  ['bookmarked', 'id', 'timestamp'].every((key) => key in record) &&
  hasAny(record, 'latency', 'latencyMs') &&
  !('type' in record);

/** Langfuse observations from the API, the UI and blob exports, alone or inside their trace. */
export const langfuse: Dialect = {
  name: 'Langfuse',
  needs: NEEDS,
  matches: (record) =>
    isObservation(record) ||
    isTraceRow(record) ||
    ('observations' in record && hasAny(record, 'trace', 'htmlPath', 'projectId', 'timestamp') && !hasOwnNames(record)),
  rows(record): DialectRow[] {
    if (isObservation(record)) return [observationRow(record, {})];
    const trace = objectOf(record.trace ?? record);
    // A download lists the observations both beside the trace and inside it.
    const observations = objectsIn(record.observations ?? trace.observations);
    if (observations.length > 0) return observations.map((observation) => observationRow(observation, trace));
    // The list of traces has only the observations' ids, and its latency is in seconds. In the table, the unit varies.
    return [
      {
        fields: {
          run_id: trace.id,
          kind: 'run',
          start: decoded(trace.timestamp),
          ...('observations' in trace
            ? { latency_s: trace.latency }
            : { latency: trace.latency, latency_ms: trace.latencyMs }),
          cost_usd: trace.totalCost,
        },
        attributes: [trace],
      },
    ];
  },
};

/**
 * The unit of an observation's `latency` depends on how it was exported, so only its start and end are used. The CSV
 * export has them as JSON text, quotes included.
 */
function observationRow(row: JsonObject, trace: JsonObject): DialectRow {
  const type = textOf(row.type).toLowerCase();
  const metadata = objectOf(row.metadata);
  const parent = row.parentObservationId ?? row.parent_observation_id;
  const start = decoded(row.startTime ?? row.start_time);
  const end = type === 'event' ? start : decoded(row.endTime ?? row.end_time);
  const firstToken = decoded(row.completionStartTime ?? row.completion_start_time);
  const model = (row.model ?? row.providedModelName ?? row.provided_model_name) || undefined;
  const kind = KINDS.get(type) ?? (model ? 'model' : undefined);
  const fields: OwnFields = {
    run_id: row.traceId ?? row.trace_id ?? trace.id,
    span_id: row.id,
    parent_id: parent,
    start,
    end,
    // A first token at the call's end means that the call did not stream.
    first_token_time: firstToken === end ? null : firstToken,
    cost_usd:
      row.calculatedTotalCost ?? row.totalCost ?? row.total_cost ?? objectOf(row.costDetails ?? row.cost_details).total,
  };
  addNames(fields, {
    kind,
    isRoot: !parent,
    name: row.name || model,
    chosenStep: metadata['budget.step'],
    node: graphNodeIn(metadata),
    agent: row.name,
    model,
  });
  if (kind === 'model') addTokens(fields, tokenCountsOf(row));
  dropUnknownPrice(fields);
  if (row.level === 'ERROR') addFailure(fields, null, row.statusMessage ?? row.status_message);
  return { fields, attributes: [row, metadata, { trace }] };
}

function tokenCountsOf(row: JsonObject): TokenCounts {
  const details = objectOf(row.usageDetails ?? row.usage_details);
  if (Object.keys(details).length > 0) return langfuseCounts(details);
  const usage = objectOf(row.usage);
  return {
    input: usage.input ?? row.promptTokens ?? row.inputUsage ?? row.inputTokens,
    output: usage.output ?? row.completionTokens ?? row.outputUsage ?? row.outputTokens,
  };
}
