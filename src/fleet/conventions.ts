import { SECOND_MS, UNITS_MS } from '../core/duration.js';
import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { MetricRole } from '../core/reports/fleet.js';

/** Labels of the OpenTelemetry conventions and of `export histograms`, as Prometheus spells them. */
export const LABELS = {
  flow: 'flow',
  error: 'error_type',
  overflow: 'otel_metric_overflow',
  operation: 'gen_ai_operation_name',
  tool: 'gen_ai_tool_name',
  step: 'step',
  /** `sum` on runs whose latency is their calls added up. */
  basis: 'basis',
  /** Why the runs that a counter counts are unmeasured. */
  reason: 'unmeasured',
} as const;

/** Nested agents each record their own runs, under this label. */
export const AGENT_LABEL = 'gen_ai_agent_name';

export const AGENT_OPERATION = 'invoke_agent';
export const WORKFLOW_OPERATION = 'invoke_workflow';

export const timesOneAttempt = (metric: string): boolean => metric.startsWith('litellm');
export const ONE_ATTEMPT =
  "LiteLLM's histograms time only the attempt that answered, without its retries and fallbacks.";

/** Counts the failed runs that have no latency, and so are missing from the histogram of `AGENT`. */
export const UNMEASURED_FAILURES = 'budget_unmeasured_failed_runs_total';

/** Counts the runs that are not known to be in time or late, by their reason. */
export const UNMEASURED_RUNS = 'budget_unmeasured_runs_total';

/** What `export histograms` writes beside its histograms. Each series is read as one bucket without bounds. */
export const COUNTERS: readonly string[] = [UNMEASURED_FAILURES, UNMEASURED_RUNS];

/** The histograms that those counters complete. */
export const isCountedBeside = (family: string): boolean =>
  [AGENT, RUN_FIRST_TOKEN].some(({ names }) => names[0] === family);

/** The attribute sets that an OpenTelemetry SDK keeps apart in one metric, unless told otherwise. */
export const SERIES_LIMIT = 2000;

const doubling = (firstMs: number, count: number): number[] =>
  Array.from({ length: count }, (_, i) => firstMs * 2 ** i);

export interface Convention {
  /** Names for one thing, without their unit. The first is the one that is written. */
  names: string[];
  role: MetricRole;
  /** The boundaries that the conventions advise. */
  boundsMs: number[];
}

const CALL_BOUNDS_MS = doubling(10, 14);
const AGENT_BOUNDS_MS = doubling(100, 13);
const call = (role: MetricRole, ...names: string[]): Convention => ({ names, role, boundsMs: CALL_BOUNDS_MS });

export const AGENT: Convention = { names: ['gen_ai_invoke_agent_duration'], role: 'run', boundsMs: AGENT_BOUNDS_MS };
export const WORKFLOW: Convention = {
  names: ['gen_ai_workflow_duration', 'gen_ai_invoke_workflow_duration'],
  role: 'run',
  boundsMs: [1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200].map((seconds) => seconds * SECOND_MS),
};
export const OPERATION: Convention = call('operation', 'gen_ai_client_operation_duration');
export const TOOL: Convention = call('operation', 'gen_ai_execute_tool_duration');
export const FIRST_CHUNK: Convention = call(
  'first-token',
  'gen_ai_client_operation_time_to_first_chunk',
  'gen_ai_client_inference_time_to_first_chunk',
);
/** The conventions time the first token of a call only. This one starts with the run, as a `ttft` promise does. */
export const RUN_FIRST_TOKEN: Convention = {
  names: ['budget_run_time_to_first_token'],
  role: 'first-token',
  boundsMs: AGENT_BOUNDS_MS,
};

/** Within a role, the one nearest to what a user waits for comes first: a workflow holds its agents. */
export const CONVENTIONS: readonly Convention[] = [
  WORKFLOW,
  AGENT,
  call('run', 'gen_ai_client_invoke_agent_duration'),
  RUN_FIRST_TOKEN,
  FIRST_CHUNK,
  {
    names: ['gen_ai_server_time_to_first_token'],
    role: 'first-token',
    boundsMs: [1, 5, 10, 20, 40, 60, 80, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10_000],
  },
  OPERATION,
  call('operation', 'gen_ai_client_inference_duration'),
  call('operation', 'gen_ai_client_embeddings_duration'),
  TOOL,
  call('operation', 'gen_ai_retrieval_duration'),
  call('operation', 'gen_ai_server_request_duration'),
  {
    names: ['mcp_client_operation_duration'],
    role: 'operation',
    boundsMs: [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, 120_000, 300_000],
  },
];

const UNIT_SUFFIX = /_((?:milli|micro|nano)?seconds|[mun]?s|secs?|millis|minutes|hours)$/;

/** A name of OpenTelemetry's as Prometheus spells it. */
export const underscored = (name: string): string => name.replace(/[^\w:]/g, '_');

export const stemOf = (name: string): string => underscored(name).replace(/_bucket$/, '');

export function conventionOf(name: string): Convention | undefined {
  const bare = stemOf(name).replace(UNIT_SUFFIX, '');
  return CONVENTIONS.find(({ names }) => names.includes(bare));
}

/** What all spellings of a metric's name have in common. */
export function familyOf(name: string): string {
  return conventionOf(name)?.names[0] ?? stemOf(name).replace(UNIT_SUFFIX, '');
}

export const prometheusName = ({ names }: Convention): string => `${names[0]}_seconds`;

/** Milliseconds in a metric's unit: the one in its metadata or name, else the one `given`, else the conventions'. */
export function unitMsOf(name: string, stated: string | undefined, given: string | undefined): number {
  const unit = stated || UNIT_SUFFIX.exec(stemOf(name))?.[1] || given || (conventionOf(name) && 's');
  const unitMs = UNITS_MS.get(unit?.toLowerCase() ?? '') ?? UNITS_MS.get(given ?? '');
  if (unitMs) return unitMs;
  const problem = unit ? `is measured in ${quote(unit)}, which is no unit of time` : 'names no unit';
  throw new InputError(`the metric ${name} ${problem}`, 'If it is a time, add --unit s or --unit ms.');
}
