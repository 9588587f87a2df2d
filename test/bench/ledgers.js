// Generates the benchmark's ledgers from a seeded, simulated agent.
import { closeSync, openSync, writeSync } from 'node:fs';

const STEPS = [
  { step: 'plan', providers: ['gpt-4o-mini'], medianMs: 900, costUsd: 0.0004 },
  { step: 'search', providers: ['marginalia', 'serper'], medianMs: 400, costUsd: 0.001 },
  { step: 'fetch', providers: ['http'], medianMs: 300, costUsd: 0 },
  { step: 'rerank', providers: ['cohere'], medianMs: 150, costUsd: 0.0002 },
  { step: 'write', providers: ['claude-sonnet'], medianMs: 2200, costUsd: 0.0061 },
];

export function random(seed) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const hex = (digits) =>
    Array.from({ length: digits / 4 }, () => (0x10000 + uniform() * 0xffff).toString(16).slice(1, 5)).join('');
  return { uniform, hex, around: (median, sigma) => Math.round(median * Math.exp(sigma * normal())) };
}

/** Runs of eight rows on average: plan, a search ladder, some fetches, rerank, write. */
function* runs(seed) {
  const { uniform, around, hex } = random(seed);
  for (let run = 0; ; run++) {
    const run_id = `${hex(8)}-${hex(4)}-${hex(4)}-${hex(4)}-${hex(12)}`;
    let nowMs = Date.UTC(2026, 5, 1) + run * 1000;
    const rows = [];
    for (const { step, providers, medianMs, costUsd } of STEPS) {
      for (let left = step === 'fetch' ? 1 + Math.floor(uniform() * 6) : 1; left > 0; left--) {
        for (const provider of providers) {
          const latency_ms = around(medianMs, 0.5);
          const isLast = provider === providers.at(-1);
          const status = !isLast && uniform() < 0.5 ? 'miss' : uniform() < 0.005 ? 'error' : 'ok';
          const [start, end] = [nowMs, nowMs + latency_ms].map((ms) => new Date(ms).toISOString());
          rows.push({ run_id, step, provider, start, end, latency_ms, status, cost_usd: isLast ? costUsd : 0 });
          nowMs += latency_ms + around(8, 0.5);
          if (status === 'ok') break;
        }
      }
    }
    yield rows;
  }
}

function* inOrder(seed) {
  for (const rows of runs(seed)) yield* rows;
}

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

const PROMPT = 'You are a careful research assistant. Answer the "question" below from the sources.\n'.repeat(6);
const pythonJson = (row) =>
  `{${Object.entries(row)
    .map(([key, value]) => `"${key}": ${JSON.stringify(value)}`)
    .join(', ')}}`;

function otlpLine({ run_id, step, provider, start, end, status }, i) {
  const isModel = step === 'plan' || step === 'write';
  const attributes = {
    'gen_ai.operation.name': isModel ? 'chat' : 'execute_tool',
    [isModel ? 'gen_ai.request.model' : 'gen_ai.tool.name']: step,
    'gen_ai.provider.name': provider,
  };
  return JSON.stringify({
    traceId: run_id.replaceAll('-', ''),
    spanId: (i + 1).toString(16).padStart(16, '0'),
    parentSpanId: 'ffffffffffffffff',
    name: step,
    startTimeUnixNano: `${Date.parse(start)}000000`,
    endTimeUnixNano: `${Date.parse(end)}000000`,
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
    status: status === 'error' ? { code: 2 } : {},
  });
}

/** Each style gives its rows, a line for each, and what goes around a batch of lines. */
export const STYLES = {
  jsonl: {},
  csv: {
    header: 'run_id,step,provider,start,end,latency_ms,status,cost_usd\n',
    line: (row) => Object.values(row).join(','),
  },
  python: { line: pythonJson },
  interleaved: { rows: interleaved },
  parallel: { rows: parallel },
  'quoted csv': {
    header: 'run_id,step,provider,start,end,latency_ms,status,cost_usd\r\n',
    line: (row) => `${JSON.stringify(Object.values(row)).slice(1, -1).replaceAll('Z"', '000+00:00"')}\r`,
  },
  'written dates': {
    header: 'run_id;step;provider;start;end;latency_ms;status;cost_usd\n',
    line: (row) =>
      Object.values(row)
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
    line: (row, i) =>
      JSON.stringify({ ...row, prompt: PROMPT, usage: { input: i % 900, output: i % 70 }, tags: ['a', 'b'] }),
  },
  otlp: { line: otlpLine, batch: (lines) => `{"resourceSpans":[{"scopeSpans":[{"spans":[${lines.join(',')}]}]}]}\n` },
};

export function writeLedger(file, rowCount, style, seed = 1) {
  const {
    rows = inOrder,
    header = '',
    line = (row) => JSON.stringify(row),
    batch = (lines) => `${lines.join('\n')}\n`,
  } = STYLES[style];
  const descriptor = openSync(file, 'w');
  const source = rows(seed);
  writeSync(descriptor, header);
  for (let done = 0; done < rowCount; done += 500) {
    writeSync(
      descriptor,
      batch(Array.from({ length: Math.min(500, rowCount - done) }, (_, i) => line(source.next().value, done + i))),
    );
  }
  closeSync(descriptor);
}
