import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CHANGES, changesHelp } from '../../src/tune/changes/table.js';
import { parseChange, printChange, resolveChanges } from '../../src/tune/changes/text.js';

const PROVIDERS = new Map([
  ['search', ['free', 'paid']],
  ['bull_analyst/v1', ['Qwen/Qwen2.5-3B', 'Acme, Inc']],
  ['round 2', ['round 2']],
]);
const CATALOGUE = { providers: PROVIDERS, models: ['small', 'Acme Large, v2'] };
const defined = Object.fromEntries(CHANGES.map((definition) => [definition.verb, definition]));
const read = (...texts) => resolveChanges(texts.map(parseChange), CATALOGUE);

describe('a change', () => {
  it.each([
    ['timeout search/free 800ms', { definition: defined.timeout, step: 'search', provider: 'free', amount: 800 }],
    ['timeout Search/FREE 1s', { step: 'search', provider: 'free' }],
    ['  Timeout search/free  1.5 s ', { provider: 'free', amount: 1500 }],
    ['timeout round 2 1m30s', { step: 'round 2', provider: null, amount: 90_000 }],
    ['skip bull_analyst/v1/Qwen/Qwen2.5-3B', { step: 'bull_analyst/v1', provider: 'Qwen/Qwen2.5-3B' }],
    ['order bull_analyst/v1 Acme, Inc, Qwen/Qwen2.5-3B', { names: ['Acme, Inc', 'Qwen/Qwen2.5-3B'] }],
    ['parallel round 2', { definition: defined.parallel, step: 'round 2' }],
    ['speedup "search"/"paid" 12.5%', { step: 'search', provider: 'paid', amount: 12.5 }],
    ['cap round 2 3', { step: 'round 2', amount: 3 }],
  ])('is read from %j', (text, change) => {
    expect(read(text)).toMatchObject([change]);
  });

  it.each([
    ['', /is not a change/, /Choose from|Did you mean/],
    ['paralel search', /is not a change/, /"parallel"/],
    ['parallel serch', /no step "serch"/, /"search"/],
    ['parallel search/free', /without a provider/, /parallel fetch/],
    ['timeout search/free 800', /has no unit/, /800ms/],
    ['timeout search/free 0s', /no time/, /800ms/],
    ['timeout search/free', /not complete/, /800ms/],
    ['timeout search/exa 1s', /never seen cannot be forecast/, /free and paid/],
    ['skip search', /names no provider/, /search\/free/],
    ['order search paid,fre', /"fre"/, /"free"/],
    ['order search paid,paid', /twice/, /paid,free/],
    ['speedup search 0.3', /0% to 100%/, /30%/],
    ['speedup search 130%', /0% to 100%/, /30%/],
    ['cap search 1.5', /whole number/, /cap search 3/],
    ['cap search -1', /whole number/, /cap search 3/],
  ])('%j is refused with a fix', (text, problem, fix) => {
    const expected = { name: 'InputError', problem: expect.stringMatching(problem), fix: expect.stringMatching(fix) };
    expect(() => read(text)).toThrow(expect.objectContaining(expected));
  });

  it.each(CHANGES)('$verb has an example that parses, and a line of help', ({ verb, example, meaning }) => {
    expect(parseChange(example).definition.verb).toBe(verb);
    expect(changesHelp()).toMatch(new RegExp(`^  ${verb} STEP.*  ${meaning}$`, 'm'));
  });

  it('may not set what another sets', () => {
    expect(() => read('cap search 1', 'cap search 2')).toThrow(/set the same thing/);
  });

  it('is written without quotes where that is unambiguous', () => {
    const text = 'timeout bull_analyst/v1/Qwen/Qwen2.5-3B 1.2s';
    expect(printChange(read(text)[0], CATALOGUE)).toBe(text);
  });

  it('is read back as it was written, whatever the names', () => {
    const name = fc.string({ unit: fc.constantFrom(...'a1/, "\\\n%s'), maxLength: 4 });
    const names = fc.uniqueArray(name, { minLength: 2, maxLength: 5 });
    const property = fc.property(names, names, (steps, providers) => {
      const catalogue = { providers: new Map(steps.map((step) => [step, providers])), models: providers };
      const [[step], [provider]] = [steps, providers];
      for (const { type, ...more } of [
        { type: 'timeout', step, provider, amount: 800 },
        { type: 'timeout', step, provider: null, amount: 60_000 },
        { type: 'speedup', step, provider: null, amount: 30 },
        { type: 'skip', step, provider },
        { type: 'order', step, names: providers },
        { type: 'parallel', step },
        { type: 'cap', step, amount: 3 },
      ]) {
        const change = { definition: defined[type], provider: null, amount: 0, names: [], ...more };
        expect(resolveChanges([parseChange(printChange(change, catalogue))], catalogue)).toEqual([change]);
      }
    });
    fc.assert(property, { numRuns: 500 });
  });
});
