import {
  type Dialect,
  type DialectRow,
  decoded,
  hasAny,
  hasOwnNames,
  type JsonObject,
  kindsByWord,
  type NeededKeys,
  type OwnFields,
  objectOf,
  objectsIn,
  textOf,
  whole,
} from './dialect.js';
import { addFailure } from './facts/failure.js';
import { addNames, graphNodeIn, METADATA_NEEDS } from './facts/names.js';
import { addTokens, USAGE_NEEDS, usageCounts } from './facts/tokens.js';

const KINDS = kindsByWord({ model: 'llm embedding', tool: 'tool retriever' });

const RUN_METADATA_NEEDS = { ...METADATA_NEEDS, ...whole('ls_model_name ls_provider usage_metadata') };
const MODEL_OUTPUT_NEEDS = whole('token_usage tokenUsage');
const NEEDS: NeededKeys = {
  ...USAGE_NEEDS,
  ...whole(`id trace_id dotted_order parent_run_id parent_run_ids name run_type status error
    start_time end_time latency_seconds first_token_time total_cost`),
  metadata: RUN_METADATA_NEEDS,
  extra: { metadata: RUN_METADATA_NEEDS },
  outputs: { usage_metadata: true, llm_output: MODEL_OUTPUT_NEEDS, llmOutput: MODEL_OUTPUT_NEEDS },
};
NEEDS.child_runs = NEEDS;

/** LangSmith runs, each of which is a span. Its start and its end may come as two records. */
export const langsmith: Dialect = {
  name: 'LangSmith',
  needs: NEEDS,
  matches: (record) =>
    'id' in record &&
    hasAny(record, 'start_time', 'end_time') &&
    ('dotted_order' in record ||
      ('run_type' in record &&
        !hasOwnNames(record) &&
        hasAny(record, 'trace_id', 'parent_run_id', 'parent_run_ids', 'child_runs'))),
  rows: (run) => rowsOf(run, run.trace_id ?? /Z([^.]+)/.exec(textOf(run.dotted_order))?.[1] ?? run.id),
};

function* rowsOf(run: JsonObject, traceId: unknown, holderId?: unknown): Iterable<DialectRow> {
  const ancestors = decoded(run.parent_run_ids);
  const parent = run.parent_run_id ?? (Array.isArray(ancestors) ? ancestors.at(-1) : undefined) ?? holderId;
  const metadata = objectOf(objectOf(run.extra).metadata ?? run.metadata);
  const kind = KINDS.get(textOf(run.run_type).toLowerCase());
  const status = textOf(run.status).toLowerCase();
  const fields: OwnFields = {
    run_id: traceId,
    span_id: run.id,
    parent_id: parent,
    start: run.start_time,
    end: run.end_time,
    latency_s: run.latency_seconds,
    status: status === 'success' || status === 'interrupted' ? 'ok' : null,
    // A first token at the call's end means that the call did not stream.
    first_token_time: run.first_token_time === run.end_time ? null : run.first_token_time,
    cost_usd: run.total_cost,
  };
  addNames(fields, {
    kind,
    // The record of a span's end may leave its parent out, and is no root for that.
    isRoot: !parent && (run.id === traceId || 'run_type' in run),
    name: run.name,
    chosenStep: metadata['budget.step'],
    node: graphNodeIn(metadata),
    model: metadata.ls_model_name,
  });
  // The record of a span's end may also leave its type out. A chain's counts are the sums of its calls'.
  if (kind === 'model' || !('run_type' in run)) addTokens(fields, usageCounts(usageOf(run, metadata)));
  if (kind === 'model') fields.deployment = metadata.ls_provider;
  if (status === 'error' || (run.error && status !== 'interrupted')) addFailure(fields, null, run.error);
  yield { fields, attributes: [run, metadata] };
  for (const child of objectsIn(run.child_runs)) yield* rowsOf(child, traceId, run.id);
}

/** The server adds the counts to a run. A run as the client sent it has them in its metadata or its outputs. */
function usageOf(run: JsonObject, metadata: JsonObject): JsonObject {
  if (Number(run.prompt_tokens) > 0) return run;
  const outputs = objectOf(run.outputs);
  const { token_usage, tokenUsage } = objectOf(outputs.llm_output ?? outputs.llmOutput);
  return objectOf(metadata.usage_metadata ?? outputs.usage_metadata ?? token_usage ?? tokenUsage ?? run);
}
