// The seeded, simulated agent whose calls fill the benchmark's ledgers.

const STEPS = [
  { step: 'plan', providers: ['gpt-4o-mini'], medianMs: 900, costUsd: 0.0004, tokens: [1200, 60] },
  { step: 'search', providers: ['marginalia', 'serper'], medianMs: 400, costUsd: 0.001 },
  { step: 'fetch', providers: ['http'], medianMs: 300, costUsd: 0 },
  { step: 'rerank', providers: ['cohere'], medianMs: 150, costUsd: 0.0002 },
  { step: 'write', providers: ['claude-sonnet'], medianMs: 2200, costUsd: 0.0061, tokens: [6000, 180] },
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
export function* runs(seed) {
  const { uniform, around, hex } = random(seed);
  for (let run = 0; ; run++) {
    const run_id = `${hex(8)}-${hex(4)}-${hex(4)}-${hex(4)}-${hex(12)}`;
    let nowMs = Date.UTC(2026, 5, 1) + run * 1000;
    const rows = [];
    for (const { step, providers, medianMs, costUsd, tokens } of STEPS) {
      for (let left = step === 'fetch' ? 1 + Math.floor(uniform() * 6) : 1; left > 0; left--) {
        for (const provider of providers) {
          const latency_ms = around(medianMs, 0.5);
          const isLast = provider === providers.at(-1);
          const status = !isLast && uniform() < 0.5 ? 'miss' : uniform() < 0.005 ? 'error' : 'ok';
          const [start, end] = [nowMs, nowMs + latency_ms].map((ms) => new Date(ms).toISOString());
          const row = { run_id, step, provider, start, end, latency_ms, status, cost_usd: isLast ? costUsd : 0 };
          if (tokens) {
            row.model = provider;
            row.input_tokens = around(tokens[0], 0.4);
            row.output_tokens = Math.round((around(tokens[1], 0.2) * latency_ms) / medianMs);
          }
          rows.push(row);
          nowMs += latency_ms + around(8, 0.5);
          if (status === 'ok') break;
        }
      }
    }
    yield rows;
  }
}
