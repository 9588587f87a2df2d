import type { Dialect, JsonObject } from './dialect.js';
import { flatSpans } from './flat-spans.js';
import { frugalLedger, frugalResponses } from './frugal.js';
import { jaeger } from './jaeger.js';
import { langfuse } from './langfuse.js';
import { langsmith } from './langsmith.js';
import { liteLlm } from './litellm.js';
import { openAiAgents } from './openai-agents.js';
import { otlp } from './otlp.js';
import { report } from './report.js';
import { zipkin } from './zipkin.js';

const DIALECTS: readonly Dialect[] = [
  otlp,
  jaeger,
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
