import { join } from 'node:path';
import { expect } from 'vitest';
import { plan } from '../../src/api/plan.js';
import { folderWith } from '../support/cli.js';
import { jsonl } from '../support/ledgers.js';

/** Plans one flow, given as YAML, and with the rows of a ledger if there are any. */
export async function planned(flow, { ladders = '{}', rows } = {}) {
  const folder = folderWith({
    'd.yaml': `flows: { f: { ${flow} } }\nladders: ${ladders}`,
    'l.jsonl': jsonl(rows ?? []),
  });
  const { flows, findings } = await plan({ design: join(folder, 'd.yaml'), ledger: rows && [join(folder, 'l.jsonl')] });
  return { ...flows[0], findings, ids: findings.map(({ id, severity }) => `${severity} ${id}`) };
}

export function expectNear(actual, expected, share = 0.01) {
  expect(Math.abs(actual / expected - 1), `${actual} against ${expected}`).toBeLessThan(share);
}

/** Plain seeded draws that share no code with the product. */
export function draws(seed = 7) {
  let state = seed;
  const uniform = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const logNormal = (p50, p95, z = normal()) => p50 * (p95 / p50) ** (z / 1.644854);
  return { uniform, normal, logNormal };
}

export function repeat(count, draw) {
  let total = 0;
  for (let i = 0; i < count; i++) total += draw();
  return total;
}

/** The percentiles of many runs, drawn one at a time. */
export function truthOf(run, count = 500_000) {
  const sorted = new Float64Array(count).map(run).sort();
  return { p50: sorted[count * 0.5], p95: sorted[count * 0.95], p99: sorted[count * 0.99] };
}
