export const T0 = Date.UTC(2026, 5, 1);

export const iso = (offsetMs) => new Date(T0 + offsetMs).toISOString();
export const jsonl = (rows) => `${rows.map((row) => JSON.stringify(row)).join('\n')}\n`;
export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i)).flat();

/** A row with a latency and no times. */
export const call = (run, step, latencyMs, more = {}) => ({ run_id: run, step, latency_ms: latencyMs, ...more });

/** A row with a start and an end, given as offsets from T0. */
export const span = (run, step, fromMs, toMs, more = {}) => ({
  run_id: run,
  step,
  start: iso(fromMs),
  end: iso(toMs),
  ...more,
});

/** Nearest rank by sorting and whole-number arithmetic, to hold the product against. */
export const naivePercentile = (values, percent) =>
  [...values].sort((a, b) => a - b)[Math.ceil((percent * values.length) / 100) - 1];
