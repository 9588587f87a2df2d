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

const KINDS = new Map<string, OwnFields['kind']>([
  ['llm', 'model'],
  ['embedding', 'model'],
  ['tool', 'tool'],
  ['retriever', 'tool'],
]);

/** LangSmith runs, each of which is a span. Its start and its end may come as two records. */
export const langsmith: Dialect = {
  name: 'LangSmith',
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
  const ancestors = Array.isArray(run.parent_run_ids) ? run.parent_run_ids : [];
  const parent = run.parent_run_id ?? ancestors.at(-1) ?? holderId;
  // The record of a span's end may leave its parent out, and is no root for that.
  const isRoot = !parent && (run.id === traceId || 'run_type' in run);
  const metadata = objectOf(objectOf(run.extra).metadata ?? run.metadata);
  yield {
    attributes: [run, metadata],
    fields: {
      run_id: traceId,
      span_id: run.id,
      parent_id: parent,
      kind: kindOrRoot(KINDS.get(textOf(run.run_type).toLowerCase()), isRoot),
      step: run.name,
      provider: metadata.ls_model_name,
      start: run.start_time,
      end: run.end_time,
      latency_s: run.latency_seconds,
      status: /^success$/i.test(textOf(run.status)) ? 'ok' : null,
      first_token_time: run.first_token_time,
      cost_usd: run.total_cost,
      error: textOf(run.error).slice(0, 200) || (/^error$/i.test(textOf(run.status)) ? 'error' : null),
    },
  };
  for (const child of objectsIn(run.child_runs)) yield* rowsOf(child, traceId, run.id);
}
