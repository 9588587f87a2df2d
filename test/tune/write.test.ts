import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { tune } from '../../src/api/tune.js';
import { budget, folderWith } from '../support/cli.js';
import { jsonl, times } from '../support/ledgers.js';
import { free, paid, sequence } from './support.js';

const HANGING = times(200, (i) =>
  sequence(i, ...(i % 10 ? [free(200)] : [free(8000, 'error'), paid(500)]), ['write', 1000]),
);

/** Runs `--write` in a new folder, and gives the report or the error, and the files afterwards. */
async function writing(files, changes, rows = HANGING) {
  const folder = folderWith({ 'l.jsonl': jsonl(rows), ...files });
  const run = () =>
    tune([join(folder, 'l.jsonl')], { design: join(folder, Object.keys(files)[0]), changes, write: true });
  const read = (name = Object.keys(files)[0]) => readFileSync(join(folder, name), 'utf8');
  return { result: await run().catch((error) => error), run, read, folder };
}

const flowWith = (steps, budget = '3s') => `flows:\n  answer:\n    budget: ${budget}\n    steps: ${steps}\n`;
const SEARCH = flowWith('[{ tool: search, ladder: web }, { model: write }]');
const BLOCKS = `${SEARCH}
ladders:
    web:   # providers
        rungs:
            # first
            - provider: 'free'
              timeout:   9s   # too long

            - provider: paid  # dear
# end`;

describe('--write', () => {
  it.each([
    ['a value', BLOCKS, ['timeout search/free 800ms'], BLOCKS.replace('9s', '800ms')],
    ['a new key', BLOCKS, ['retry search/paid 1'], BLOCKS.replace('# dear', '# dear\n              retries: 1')],
    [
      'a step',
      BLOCKS,
      ['hedge write 2s', 'first-token write 3s'],
      BLOCKS.replace('write }', 'write, hedge: 2s, firstTokenTimeout: 3s }'),
    ],
    ['a skipped rung', BLOCKS, ['skip search/free'], BLOCKS.replace(/ +# first[\s\S]*too long\n/, '')],
    [
      'the order',
      BLOCKS,
      ['order search paid,free', 'timeout search/free 1s'],
      BLOCKS.replace(/( +# first[\s\S]*too long)\n([\s\S]*dear)/, '$2\n$1').replace('9s', '1s'),
    ],
    [
      'a file from Windows',
      `\ufeff${BLOCKS.replaceAll('\n', '\r\n')}`,
      ['retry search/paid 1'],
      `\ufeff${BLOCKS.replace('# dear', '# dear\n              retries: 1').replaceAll('\n', '\r\n')}`,
    ],
    [
      'a list on one line',
      `${SEARCH}ladders: {web: {rungs: [{provider: free}, {provider: paid,}]}}\n`,
      ['order search paid', 'timeout search 9s'],
      `${SEARCH}ladders: {web: {rungs: [{provider: paid, timeout: 9s,}, {provider: free, timeout: 9s}]}}\n`,
    ],
    [
      'JSON',
      JSON.stringify({ flows: { answer: { steps: [{ model: 'write' }] } } }, null, 2),
      ['timeout write 2s'],
      JSON.stringify({ flows: { answer: { steps: [{ model: 'write', timeout: '2s' }] } } }, null, 2),
    ],
  ])('changes %s and nothing else', async (_, before, changes, after) => {
    const { result, read } = await writing({ 'd.yaml': before }, changes);
    expect(result.written).toHaveLength(1);
    expect(read()).toBe(after);
  });

  it('writes the advice, which gives every rung a timeout, and then has nothing more to write', async () => {
    const design = `${SEARCH}ladders:\n  web:\n    rungs:\n      - { provider: free }\n      - { provider: paid }\n`;
    const { result, read, run } = await writing({ 'd.yaml': design });
    // The tightest limit is 250 ms. It is tripled and rounded, since the budget has the room.
    expect(read()).toBe(design.replace('free }', 'free, timeout: 800ms }').replace('paid }', 'paid, timeout: 800ms }'));
    expect([result.flows[0].after.percentileMs, result.findings]).toEqual([2300, []]);
    expect((await run()).written).toEqual([]);
  });

  it('chooses no change that takes code, and repeats only a repeatable tool', async () => {
    const rows = times(200, (i) => sequence(i, ['lookup', i % 10 ? 100 : 9000], ['lookup', 100], ['lookup', 100]));
    const careful = await writing({ 'd.yaml': flowWith('[{ tool: lookup }]') }, undefined, rows);
    expect([careful.result.written, careful.result.findings[0].id]).toEqual([[], 'over-budget']);
    const { read } = await writing({ 'd.yaml': flowWith('[{ tool: lookup, repeatable: true }]') }, undefined, rows);
    expect(read()).toMatch(/repeatable: true, (hedge|timeout)/);
  });

  it.each([
    [['timeout search/free 1s', 'parallel write'], BLOCKS, /cannot write "parallel write"/],
    [['timeout write 2s'], flowWith('[{ tool: search }]'), /no step "write"/],
    [['skip search/free'], flowWith('[{ tool: search }]'), /no ladder/],
    [['timeout search/paid 1s'], `${SEARCH}ladders: { web: { rungs: [{ provider: free }] } }`, /no rung "paid"/],
    [
      ['timeout write 2s', 'timeout search/free 1s'],
      `${SEARCH}ladders: { web: { rungs: &all [{ provider: free }, { provider: paid }] }, other: { rungs: *all } }`,
      /without changing another part/,
    ],
  ])('refuses %j whole', async (changes, design, problem) => {
    const { result, read } = await writing({ 'd.yaml': design }, changes);
    expect([result.problem, read()]).toEqual([expect.stringMatching(problem), design]);
  });

  describe('to a ladder that two flows share', () => {
    const design = `flows:
  answer: { budget: 3s, steps: [{ tool: search, ladder: web }, { model: write }] }
  batch: { budget: 1m, steps: [{ tool: dig, ladder: web }] }
  unseen: { steps: [{ tool: probe, ladder: web }] }
ladders: { web: { rungs: [{ provider: free, timeout: 9s }, { provider: paid, timeout: 9s }] } }`;
    // In the batch flow, both rungs are slow to answer.
    const batch = times(50, (i) =>
      sequence(1000 + i, ...(i % 5 ? [free(3000)] : [free(3000, 'miss'), paid(5000)]).map((row) => row.with(0, 'dig'))),
    );
    const rows = [
      ...HANGING.map((row) => ({ ...row, flow: 'answer' })),
      ...batch.map((row) => ({ ...row, flow: 'batch' })),
    ];

    it('forecasts both, and names the step that it could not replay', async () => {
      const { result } = await writing({ 'd.yaml': design }, ['timeout search/paid 1s'], rows);
      expect(result.flows[1].tried).toMatchObject({ changes: ['timeout dig/paid 1s'], lostAnswers: 10 });
      expect(result.written[0].unreplayedSteps).toEqual(['probe in unseen']);
    });

    it('does not, unasked, harm the other', async () => {
      const { read } = await writing({ 'd.yaml': design }, undefined, rows);
      expect(read()).toContain('{ provider: paid, timeout: 9s }');
      expect(read()).not.toMatch(/free, timeout: \d+ms/);
    });
  });

  describe('to an imported LiteLLM configuration', () => {
    const config = `defaults: &defaults { model: paid, api_base: "https://HIDDEN.example" }
model_list:
  - model_name: main
    litellm_params: { model: free, api_key: sk-HIDDEN } # was sk-HIDDEN-2
  - model_name: backup
    litellm_params: *defaults
router_settings: { num_retries: 0, fallbacks: [{ main: [backup] }] }
`;
    const files = {
      'd.yaml': `import: [config.yaml]\n${flowWith('[{ model: search, ladder: main }]')}`,
      'config.yaml': config,
    };

    it('writes seconds on each deployment, and shows no key or address', async () => {
      const { result, read } = await writing(files, ['timeout search/free 600ms', 'retry search/paid 1']);
      const wanted = config
        .replace('sk-HIDDEN }', 'sk-HIDDEN, timeout: 0.6 }')
        .replace('*defaults', '{ <<: *defaults, num_retries: 1 }');
      expect([read('config.yaml'), read()]).toEqual([wanted, files['d.yaml']]);
      expect(result.written[0].diff).toContain('+    litellm_params: { model: free, api_key: ***, timeout: 0.6 }');
      expect(result.flows[0].caveats).toEqual([]);
      expect(JSON.stringify(result)).not.toContain('HIDDEN');
    });

    it('refuses what LiteLLM has no setting for', async () => {
      expect((await writing(files, ['hedge search/free 1s'])).result.problem).toMatch(/LiteLLM has no hedge/);
    });
  });

  it('keeps the permissions, and refuses bytes that it could not write back', async () => {
    const { folder, run } = await writing({ 'd.yaml': BLOCKS }, ['retry write 1']);
    const file = join(folder, 'd.yaml');
    writeFileSync(file, BLOCKS);
    chmodSync(file, 0o600);
    await run();
    expect(statSync(file).mode & 0o777).toBe(0o600);
    writeFileSync(file, Buffer.from(`${BLOCKS} caf\xe9`, 'latin1'));
    await expect(run()).rejects.toThrow(/UTF-8/);
  });

  it('shows the difference, and needs a design', () => {
    const files = { 'l.jsonl': jsonl(HANGING) };
    const { status, stdout } = budget('tune l.jsonl --write', { files: { ...files, 'budget.yaml': BLOCKS } });
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/Wrote budget.yaml[\s\S]*\n {2}- +timeout: +9s.*\n {2}\+ +timeout: +800ms/),
    ]);
    expect(budget('tune l.jsonl --write', { files })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('budget init'),
    });
  });
});

describe('--write does no harm', () => {
  const STALLING = times(200, (i) => sequence(i, ['send', i % 10 ? 200 : 8000, { provider: 'api' }], ['write', 500]));
  const LADDER = 'ladders:\n  web: { rungs: [{ provider: api, timeout: 9s }] }\n';

  it.each([
    ['its other line', flowWith('[{ tool: send, repeatable: true }, { tool: send }]')],
    [
      'a step that shares its ladder and is not in the ledger',
      flowWith('[{ tool: send, ladder: web, repeatable: true }, { tool: charge, ladder: web }]') + LADDER,
    ],
  ])('repeats no tool by way of %s', async (_, text) => {
    const repeated = async (design) => (await writing({ 'd.yaml': design }, [], STALLING)).read();
    expect(await repeated(text)).not.toMatch(/hedge|retries/);
    const allRepeatable = text.replace(/ }]\n/, ', repeatable: true }]\n');
    expect(await repeated(allRepeatable)).toMatch(/hedge|retries/);
  });

  it("puts no rung's timeout on a step without a ladder, where it would cut off the fallback", async () => {
    const text = flowWith('[{ tool: search }, { model: write }]');
    const { result, read } = await writing({ 'd.yaml': text }, ['timeout search/free 600ms']);
    expect([result.message, read()]).toEqual([expect.stringContaining('no ladder'), text]);
    expect((await writing({ 'd.yaml': text }, [])).read()).toBe(text);
  });
});
