import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { rungNamed } from '../../src/analysis/match-design.js';
import { worstCaseMs } from '../../src/design/ladder-rules.js';
import { loadDesign } from '../../src/design/load-design.js';
import { folderWith } from '../support/cli.js';

const entry = (name, params = 'timeout: 1') =>
  `  - { model_name: ${name}, litellm_params: { model: openai/${name}-model, ${params} } }\n`;
const models = (...entries) => `model_list:\n${entries.join('')}`;
const ABC = models(entry('a'), entry('b'), entry('c'));

async function laddersOf(config, files = {}) {
  const { flows } = await loadDesign(join(folderWith({ 'c.yaml': config, ...files }), 'c.yaml'), {
    takesGateway: true,
  });
  return Object.fromEntries(flows.map(({ name, steps }) => [name, steps[0].ladder]));
}

test.each([
  ['a list', 'router_settings: { fallbacks: [{ a: [b, c] }] }', 'a b c'],
  ["a target's own fallbacks", 'router_settings: { fallbacks: [{ a: [b] }, { b: [c] }] }', 'a b c'],
  ['default fallbacks', 'litellm_settings: { default_fallbacks: [c] }', 'a c'],
  [
    'an exact key and then the default',
    'litellm_settings: { fallbacks: [{ a: [b] }], default_fallbacks: [c] }',
    'a b c',
  ],
  [
    "the router's over the global ones",
    'router_settings: { fallbacks: [{ a: [b] }] }\nlitellm_settings: { fallbacks: [{ a: [c] }] }',
    'a b',
  ],
  ['a circle, to the depth of five', 'router_settings: { fallbacks: [{ a: [b] }, { b: [a] }] }', 'a b a b a b'],
  ['max_fallbacks', 'router_settings: { max_fallbacks: 1, fallbacks: [{ a: [b] }, { b: [c] }] }', 'a b'],
  ['an alias', 'router_settings: { model_group_alias: { z: c }, fallbacks: [{ a: [z] }] }', 'a z'],
])('a ladder follows %s', async (_, settings, expected) => {
  const { a } = await laddersOf(ABC + settings);
  expect([a.rungs.map(({ provider }) => provider).join(' '), a.unread]).toEqual([expected, []]);
});

test.each([
  // Three attempts of a second, and waits of 0.5 s and 1 s with 0.75 s of jitter each.
  ['two retries by default', entry('a'), '', 6000],
  ["the deployment's timeout first", entry('a'), 'router_settings: { timeout: 9, num_retries: 0 }', 1000],
  [
    "then the router's",
    entry('a', 'rpm: 1'),
    'router_settings: { timeout: 9, num_retries: 0 }\nlitellm_settings: { request_timeout: 20 }',
    9000,
  ],
  ['then the global one', entry('a', 'rpm: 1'), 'litellm_settings: { request_timeout: "20", num_retries: 0 }', 20_000],
  ['the slowest deployment', entry('a') + entry('a', 'timeout: 2.5'), 'router_settings: { num_retries: 0 }', 2500],
  ['none if one deployment has no timeout', entry('a') + entry('a', 'stream_timeout: 1'), '', null],
  [
    'a retry policy and a least wait',
    entry('a'),
    'router_settings: { num_retries: 0, retry_after: 3, retry_policy: { TimeoutErrorRetries: 1 } }',
    5750,
  ],
  ['a variable', entry('a', 'timeout: os.environ/WAIT, num_retries: 0'), '', 4000],
])('the worst case takes %s', async (_, entries, settings, expectedMs) => {
  vi.stubEnv('WAIT', '4');
  expect(worstCaseMs((await laddersOf(models(entries) + settings)).a)).toBe(expectedMs);
  vi.unstubAllEnvs();
});

test('anchors and included files are followed, to the line that sets the timeout', async () => {
  const config = `shared: &shared\n  timeout: 7\ninclude: [more.yaml]\n${models(entry('a', '<<: *shared'))}`;
  const { a, b } = await laddersOf(config, { 'more.yaml': models(entry('b')) });
  expect(a.rungs).toMatchObject([{ timeoutMs: 7000, location: { line: 2 } }]);
  expect(b.rungs[0].origin.places).toEqual([
    { file: expect.stringContaining('more.yaml'), path: ['model_list', 0, 'litellm_params'] },
  ]);
});

test.each([
  [models(entry('a', 'timeout: os.environ/NOT_SET')), /NOT_SET/, 2, true],
  [models(entry('a', 'timeout: 30s')), /"timeout" was not understood/, 2, true],
  [models(entry('a', 'timeot: 3')), /"timeot"/, 2, false],
  [`${ABC}router_settings:\n  fallbacks: [{ a: [d] }]`, /fallback to "d"/, 6, true],
  [`${ABC}router_settings:\n  fallbacks: { a: [b] }`, /"fallbacks" was not understood/, 6, true],
  [`${ABC}litellm_settings:\n  context_window_fallbacks: [{ a: [b] }]`, /context_window_fallbacks/, 6, false],
])('a part that is not understood is named with its line: %#', async (config, problem, line, hidesTime) => {
  expect((await laddersOf(config)).a.unread).toMatchObject([
    { problem: expect.stringMatching(problem), location: { line }, hidesTime },
  ]);
});

test.each([
  'model_list:\n  - litellm_params: { api_key: sk-SECRET',
  'model_list:\n  - api_key: "sk-\\SECRET"',
  'model_list:\n  - api_key: *SECRET',
  'model_list: []\n  api_base: https://SECRET.example',
  'model_list: https://SECRET.example',
])('no error shows a key or an address: %#', async (config) => {
  const error = await laddersOf(config).catch((thrown) => thrown);
  expect(error.location.line).toBeGreaterThan(0);
  expect(`${error.message} ${error.fix}`).not.toMatch(/SECRET|\\S/);
});

test("a design imports from its own folder, and a group is found by its deployments' models", async () => {
  const folder = folderWith({
    'c.yaml': ABC,
    'd.yaml': 'import: [c.yaml]\nflows: { f: { steps: [{ model: m, ladder: b }] } }',
  });
  const { ladder } = (await loadDesign(join(folder, 'd.yaml'))).flows[0].steps[0];
  const found = ['openai/b-model', 'b-model@east', 'a-model'].map((name) => rungNamed(ladder, name)?.provider);
  expect(found).toEqual(['b', 'b', undefined]);
  await expect(loadDesign(join(folder, 'c.yaml'))).rejects.toThrow('LiteLLM configuration');
});
