import { expect, test } from 'vitest';
import { planned } from './support.js';

const PRICED = '{ model: write, p50: 2s, p95: 3s, cost: 0.01 }';

test.each([
  ['a tool without a price is free', '{ tool: fetch, p95: 1s }', []],
  ['a model may be stated to be free', '{ model: check, p95: 1s, cost: 0 }', []],
  ['a model without a price leaves it open', '{ model: check, p95: 1s }', ['a `cost` on check']],
])('under a cost promise, %s', async (_, step, lacks) => {
  const { promises, ids } = await planned(`budget: 10s, cost: 0.011, steps: [${PRICED}, ${step}]`);
  expect(promises.cost).toEqual({ limit: 0.011, expected: 0.01, lacks });
  expect(ids).toEqual(lacks.map(() => 'warning no-data'));
});
