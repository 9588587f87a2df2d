import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toJSONSchema } from 'zod/mini';
import { bareFlow, ONCE } from '../../src/core/design.js';
import { InputError } from '../../src/core/input-error.js';
import { loadDesign } from '../../src/design/load-design.js';
import { readDesign } from '../../src/design/reading/read-design.js';
import { designSchema } from '../../src/design/reading/schema.js';
import { writeDesign } from '../../src/init/write-design.js';

const withStep = (step) => `flows:\n  answer:\n    budget: 5s\n    steps:\n      - ${step}\n`;

function refusal(text) {
  try {
    readDesign(text, 'd.yaml');
  } catch (error) {
    if (error instanceof InputError) return `${error.message} ${error.fix}`;
    throw error;
  }
  return 'accepted';
}

test.each([
  ['a misspelt key', withStep('{ tool: a, timeuot: 1s }'), /d.yaml:5.*timeuot.*Did you mean "timeout"/],
  ['a bare number', withStep('{ tool: a, p95: 700 }'), /d.yaml:5.*700ms/],
  ['a p50 above its p95', withStep('{ tool: a, p50: 2s, p95: 1s }'), /d.yaml:5.*swap/],
  ['a step of two kinds', withStep('{ tool: a, model: b }'), /both model and tool/],
  ['half a call', withStep('{ tool: a, times: 1.5 }'), /d.yaml:5: times/],
  [
    'a ladder that is not there',
    `${withStep('{ tool: a, ladder: wbe }')}ladders: { web: { rungs: [{ provider: x }] } }`,
    /d.yaml:5.*"web"/,
  ],
  [
    'repeats that multiply past the limit',
    withStep('{ times: 1000, sequence: [{ tool: a, times: 1000 }] }'),
    /1,000,000 calls.*100,000/,
  ],
  ['a group that holds itself', withStep('&a { sequence: [*a] }'), /nests more than/],
  ['broken YAML', withStep('{ tool: a'), /d.yaml:5/],
  ['an unknown rule', 'rules: { too-few-run: off }', /Did you mean "too-few-runs"/],
  ['a key given twice', withStep('{ tool: a, p95: 1s, p95: 2s } # as in model_list'), /d.yaml:5.*"p95" is given twice/],
  [
    'a misspelt key of a backoff',
    withStep('{ tool: a, backoff: { initial: 1s, facter: 2 } }'),
    /Did you mean "factor"/,
  ],
  ['tokens without a speed', withStep('{ model: a, outputTokens: 600 }'), /d.yaml:5.*tokensPerSecond/],
  ['a p99 that no prediction would use', withStep('{ tool: a, p95: 1s, p99: 30s }'), /d.yaml:5.*p99 needs a p50/],
  ['hangs that no prediction would use', withStep('{ tool: a, p95: 1s, hangs: 0.2 }'), /d.yaml:5.*hangs needs a p50/],
  ['a p99 below its p95', withStep('{ tool: a, p50: 1s, p95: 3s, p99: 2s }'), /d.yaml:5.*p99/],
  ['an empty file', '', /empty/],
])('%s is refused with its place and a fix', (_, text, expected) => {
  expect(refusal(text)).toMatch(expected);
});

test('a flow may have only a budget, or no budget', () => {
  const { flows } = readDesign('flows: { a: { budget: 1m30s }, b: { steps: [{ model: 4.10 }] } }', 'd.yaml');
  expect(flows).toMatchObject([
    { budgetMs: 90_000, steps: [] },
    { budgetMs: undefined, steps: [{ name: '4.10' }] },
  ]);
});

test('any name that is written to a design is read back as it was', () => {
  const names = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1 }),
    fc.string({ minLength: 1 }),
    fc.constantFrom('null', 'True', '1e3', 'a: b', '*x', '~'),
  );
  fc.assert(
    fc.property(
      names.filter((name) => name !== '__proto__'),
      (name) => {
        const ladder = { name, rungs: [{ provider: name, timeoutMs: 5 }] };
        const flow = { ...bareFlow(name), steps: [{ type: 'step', kind: 'tool', name, times: ONCE, ladder }] };
        const reading = { fields: { step: name }, status: { [name]: 'ok' }, stepColumns: [name] };
        expect(readDesign(writeDesign([flow], reading, false), 'd.yaml')).toMatchObject({
          flows: [{ name, steps: flow.steps }],
          reading,
        });
      },
    ),
    { numRuns: 300 },
  );
});

// After a change to the schema, `npx vitest run test/design -u` writes the file again.
test('the JSON Schema for editors is current', async () => {
  const schema = toJSONSchema(designSchema, { target: 'draft-7' });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../docs/budget.schema.json');
});

test('an object gives the design that its file would, and its faults are named by their path', async () => {
  const step = { model: 'write', hedge: '1s', firstTokenTimeout: '2s', backoff: { initial: '100ms', max: '1s' } };
  const { flows } = await loadDesign({
    flows: { a: { deadline: '9s', steps: [step, { tool: 't', repeatable: true }] } },
  });
  expect(flows[0]).toMatchObject({
    deadlineMs: 9000,
    steps: [
      { hedgeMs: 1000, firstTokenTimeoutMs: 2000, backoffMs: 100, backoffFactor: 2, backoffMaxMs: 1000 },
      { repeatable: true },
    ],
  });
  await expect(loadDesign({ flows: { a: { budget: 5 } } })).rejects.toThrow(
    'design.flows.a.budget: budget 5 has no unit',
  );
});
