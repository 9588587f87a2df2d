import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bareFlow, stepsOf } from '../../src/core/design.js';
import { divide } from '../../src/design/division.js';
import { worstCaseMs } from '../../src/design/ladder-rules.js';
import { suggestTimeouts } from '../../src/design/suggest-timeouts.js';

const fixed = (count) => ({ p50: count, p95: count });
const step = (kind, more = {}, count = 1) => ({ type: 'step', kind, name: kind, times: fixed(count), ...more });
const flowOf = (budgetMs, steps, overheadMs) => ({ ...bareFlow('f'), budgetMs, steps, overheadMs });
const itemsOf = (flow) => [...divide(flow).lineItemsMs.values()];
const maybe = (value) => fc.option(value, { nil: undefined });

const anyTimes = fc.integer({ min: 1, max: 3 }).map(fixed);
const anyStep = fc.record({
  type: fc.constant('step'),
  kind: fc.constantFrom('model', 'tool', 'queue'),
  times: anyTimes,
  p95Ms: maybe(fc.integer({ min: 1, max: 5000 })),
});
const groupOf = (child) =>
  fc.record({
    type: fc.constantFrom('sequence', 'parallel'),
    times: anyTimes,
    children: fc.array(child, { minLength: 1, maxLength: 3 }),
  });
const anyNode = fc.oneof(anyStep, groupOf(fc.oneof(anyStep, groupOf(anyStep))));

/** Walks every call with a clock. */
function endOf(node, startMs, items) {
  let nowMs = startMs;
  for (let turn = 0; turn < node.times.p95; turn++) {
    if (node.type === 'step') nowMs += items.get(node);
    else if (node.type === 'parallel') nowMs = Math.max(...node.children.map((child) => endOf(child, nowMs, items)));
    else for (const child of node.children) nowMs = endOf(child, nowMs, items);
  }
  return nowMs;
}

test('the line items on the longest path, a fixed one and the overhead add up to the budget', () => {
  fc.assert(
    fc.property(
      fc.array(anyNode, { minLength: 1, maxLength: 4 }),
      fc.integer({ min: 1000, max: 200_000 }),
      fc.nat(400),
      (nodes, budgetMs, overheadMs) => {
        const byHand = step('tool', { budgetMs: 300 });
        const steps = [...nodes, byHand];
        const { lineItemsMs } = divide(flowOf(budgetMs, steps, overheadMs));
        expect(endOf({ type: 'sequence', times: fixed(1), children: steps }, overheadMs, lineItemsMs)).toBeCloseTo(
          budgetMs,
          0,
        );
        expect(lineItemsMs.get(byHand)).toBe(300);
        for (const each of stepsOf(steps)) expect(lineItemsMs.get(each)).toBeGreaterThanOrEqual(0);
      },
    ),
    { numRuns: 300 },
  );
});

test('models take their p95 and tools share the rest', () => {
  const flow = flowOf(9000, [step('model', { p95Ms: 1500 }, 2), step('tool', {}, 5)]);
  expect(itemsOf(flow)).toEqual([1500, 1200]);
  expect(divide(flow).perToolCallMs).toBe(1200);
});

test('a step that needs less than the equal share leaves the rest to the others', () => {
  expect(itemsOf(flowOf(3000, [step('tool', { p95Ms: 200 }, 2), step('tool')]))).toEqual([200, 2600]);
});

test('slack is spread in proportion, and so is a shortfall that leaves nothing to share', () => {
  const steps = [step('model', { p95Ms: 3000 }), step('tool', { p95Ms: 1000 })];
  expect(itemsOf(flowOf(8000, steps))).toEqual([6000, 2000]);
  expect(itemsOf(flowOf(2000, steps))).toEqual([1500, 500]);
});

test("a ladder's worst case counts each retry and backoff, and needs every timeout", () => {
  const rungs = [{ timeoutMs: 300, retries: 2, backoffMs: 50 }, { timeoutMs: 700 }];
  expect(worstCaseMs({ rungs })).toBe(1700);
  expect(worstCaseMs({ rungs: [...rungs, {}] })).toBeNull();
});

test('suggested timeouts fill the line item, with early rungs capped unless the ladder is patient', () => {
  const anyRung = fc.record({ retries: fc.nat(2), backoffMs: fc.nat(50) });
  fc.assert(
    fc.property(
      fc.array(anyRung, { minLength: 1, maxLength: 4 }),
      fc.constantFrom('hurried', 'patient'),
      fc.integer({ min: 500, max: 60_000 }),
      (rungs, mode, lineItemMs) => {
        const { timeoutsMs } = suggestTimeouts(
          { rungs: rungs.map((rung, i) => ({ ...rung, provider: `p${i}` })), mode },
          lineItemMs,
        );
        const spentMs = rungs.reduce(
          (ms, { retries, backoffMs }, i) => ms + timeoutsMs[i] * (retries + 1) + retries * backoffMs,
          0,
        );
        expect(spentMs).toBeLessThanOrEqual(lineItemMs);
        expect(spentMs).toBeGreaterThan(lineItemMs - 3);
        if (mode === 'hurried') expect(Math.max(0, ...timeoutsMs.slice(0, -1))).toBeLessThanOrEqual(800);
      },
    ),
  );
});
