import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const doubling = (first, count) => Array.from({ length: count }, (_, i) => first * 2 ** i);
const RUN_BOUNDS = doubling(0.1, 13);
const CALL_BOUNDS = doubling(0.01, 14);
const HTTP_BOUNDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
const MODELS = ['small', 'large'].map((model) => `gen_ai_operation_name="chat",gen_ai_request_model="${model}"`);
const TOOLS = ['search', 'fetch', 'lookup', 'calculate'].map((tool) => `gen_ai_tool_name="${tool}"`);
const ROUTES = ['/chat', '/health', '/feedback'].map((route) => `http_route="${route}"`);

/** Series of `count` log-logistic values each, the first around `medianSeconds` and each next one slower. */
function histogram(name, bounds, labelSets, medianSeconds, count, created) {
  const series = labelSets.flatMap((labels, i) => {
    const median = medianSeconds * (1 + i / 4);
    return [
      ...bounds.map((le) => `${name}_bucket{${labels},le="${le}"} ${Math.round(count / (1 + (median / le) ** 4))}`),
      `${name}_bucket{${labels},le="+Inf"} ${count}`,
      `${name}_sum{${labels}} ${(1.11 * median * count).toFixed(3)}`,
      `${name}_count{${labels}} ${count}`,
      `${name}_created{${labels}} ${created}`,
    ];
  });
  return [`# HELP ${name} Generated, not measured.`, `# TYPE ${name} histogram`, ...series];
}

/** Writes the /metrics pages of `count` replicas of an agent, and returns their paths. Replica i has had 1000 + i % 97 runs. */
export function writeScrapes(folder, count) {
  mkdirSync(folder, { recursive: true });
  return Array.from({ length: count }, (_, i) => {
    const [runs, pace, created] = [1000 + (i % 97), 1 + ((i * 7) % 10) / 20, 1_780_000_000 + i];
    const lines = [
      ...histogram(
        'gen_ai_invoke_agent_duration_seconds',
        RUN_BOUNDS,
        ['gen_ai_agent_name="research"'],
        3 * pace,
        runs,
        created,
      ),
      ...histogram('gen_ai_client_operation_duration_seconds', CALL_BOUNDS, MODELS, 0.8 * pace, runs, created),
      ...histogram(
        'gen_ai_client_operation_time_to_first_chunk_seconds',
        CALL_BOUNDS,
        MODELS,
        0.3 * pace,
        runs,
        created,
      ),
      ...histogram('gen_ai_execute_tool_duration_seconds', CALL_BOUNDS, TOOLS, 0.2 * pace, runs, created),
      ...histogram('http_server_request_duration_seconds', HTTP_BOUNDS, ROUTES, 0.05, runs, created),
      '# TYPE process_resident_memory_bytes gauge',
      `process_resident_memory_bytes ${2e8 + i * 4096}`,
    ];
    const file = join(folder, `replica-${i + 1}.prom`);
    writeFileSync(file, `${lines.join('\n')}\n`);
    return file;
  });
}
