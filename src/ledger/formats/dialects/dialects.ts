import type { Dialect, JsonObject } from './dialect.js';
import { frugalLedger, frugalResponses } from './frugal.js';
import { langfuse } from './langfuse.js';
import { langsmith } from './langsmith.js';
import { liteLlm } from './litellm.js';
import { openAiAgents } from './openai-agents.js';
import { report } from './report.js';
import { flatSpans } from './spans/flat-spans.js';
import { jaeger } from './spans/jaeger.js';
import { mlflow } from './spans/mlflow.js';
import { otlp } from './spans/otlp.js';
import { zipkin } from './spans/zipkin.js';

const DIALECTS: readonly Dialect[] = [
  otlp,
  jaeger,
  mlflow,
  langfuse,
  langsmith,
  openAiAgents,
  liteLlm,
  flatSpans,
  zipkin,
  frugalResponses,
  frugalLedger,
  report,
];

export function dialectOf(record: JsonObject): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.matches(record));
}

/** The dialect that a table's column names show. */
export function dialectOfColumns(keys: readonly string[]): Dialect | undefined {
  return dialectOf(Object.fromEntries(keys.map((key) => [key, ''])));
}
