// Generates the benchmark's ledgers from a seeded, simulated agent.
import { closeSync, openSync, writeSync } from 'node:fs';
import { random, runs } from './agent.js';
import { agentsRecords, aiSdkSpans, liteLlmRecords, otlpExport, pythonJson } from './frameworks.js';

export { random };

/** The records that each run gives, one run after another. */
const inOrder = (recordsOf = (rows) => rows) =>
  function* (seed) {
    for (const rows of runs(seed)) yield* recordsOf(rows);
  };

/** As a busy server logs: a thousand runs at a time take turns. */
function* interleaved(seed) {
  const { uniform } = random(seed + 1);
  const source = runs(seed);
  const open = Array.from({ length: 1000 }, () => source.next().value);
  for (;;) {
    const i = Math.floor(uniform() * open.length);
    yield open[i].shift();
    if (open[i].length === 0) open[i] = source.next().value;
  }
}

/** The fetches of a run start together, and runs belong to one of three flows. */
function* parallel(seed) {
  for (const rows of runs(seed)) {
    const { start, run_id } = rows.find(({ step }) => step === 'fetch');
    const together = ({ latency_ms }) => ({ start, end: new Date(Date.parse(start) + latency_ms).toISOString() });
    const flow = `flow-${run_id.charCodeAt(7) % 3}`;
    yield* rows.map((row) => ({ ...row, ...(row.step === 'fetch' && together(row)), flow }));
  }
}

const BATCH_ROWS = 100;
const PROMPT = 'You are a careful research assistant. Answer the "question" below from the sources.\n'.repeat(6);
const KEYS = 'run_id step provider model start end latency_ms status cost_usd input_tokens output_tokens'.split(' ');
const SHORT_KEYS = KEYS.filter((key) => key !== 'end');
const valuesOf = (row, keys = KEYS) => keys.map((key) => row[key] ?? '');

/** Each style gives its rows, a line for each, and what goes around a batch of lines. */
export const STYLES = {
  litellm: { rows: inOrder(liteLlmRecords), line: pythonJson },
  agents: { rows: inOrder(agentsRecords), mayBeLast: (span) => span.parent_id === null },
  otlp: { rows: inOrder(aiSdkSpans), batch: otlpExport, mayBeLast: (span) => !span.parentSpanId },
  'short jsonl': { rows: interleaved, line: (row) => JSON.stringify(row, SHORT_KEYS) },
  'short csv': { rows: interleaved, header: `${SHORT_KEYS}\n`, line: (row) => valuesOf(row, SHORT_KEYS).join(',') },
  jsonl: {},
  csv: { header: `${KEYS}\n`, line: (row) => valuesOf(row).join(',') },
  python: { line: pythonJson },
  parallel: { rows: parallel },
  'quoted csv': {
    header: `${KEYS}\r\n`,
    line: (row) => `${JSON.stringify(valuesOf(row)).slice(1, -1).replaceAll('Z"', '000+00:00"')}\r`,
  },
  'written dates': {
    header: `${KEYS.join(';')}\n`,
    line: (row) =>
      valuesOf(row)
        .join(';')
        .replace(/2026-06-(\d\d)T([\d:.]+)Z/g, 'June $1, 2026 $2'),
  },
  attempts: {
    line: (row) =>
      JSON.stringify({
        ...row,
        attempts: [{ provider: row.provider, latency_ms: row.latency_ms, status: row.status }],
      }),
  },
  'mixed keys': {
    line(row, i) {
      const entries = Object.entries({
        ...row,
        cost_usd: row.cost_usd || undefined,
        retry: i % 7 ? undefined : 0,
        cached: i % 3 ? undefined : false,
      });
      return JSON.stringify(Object.fromEntries([...entries.slice(i % 5), ...entries.slice(0, i % 5)]));
    },
  },
  'long fields': {
    line: (row) => JSON.stringify({ ...row, prompt: PROMPT, tags: ['a', 'b'] }),
  },
};

export function writeLedger(file, rowCount, style, seed = 1) {
  const {
    rows = inOrder(),
    header = '',
    mayBeLast = () => true,
    line = (row) => JSON.stringify(row),
    batch = (lines) => `${lines.join('\n')}\n`,
  } = STYLES[style];
  const descriptor = openSync(file, 'w');
  const source = rows(seed);
  writeSync(descriptor, header);
  let lines = [];
  for (let done = 0, isLast = false; !isLast; done++) {
    const row = source.next().value;
    // A trace that is cut off before its root would count as unmeasured.
    isLast = done + 1 >= rowCount && mayBeLast(row);
    if (lines.push(line(row, done)) < BATCH_ROWS && !isLast) continue;
    writeSync(descriptor, batch(lines));
    lines = [];
  }
  closeSync(descriptor);
}
