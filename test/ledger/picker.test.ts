import fc from 'fast-check';
import { expect, test } from 'vitest';
import { otlpAttributes, plainValue } from '../../src/ledger/formats/dialects/spans/otlp.js';
import { readLedgers } from '../../src/ledger/read-ledgers.js';
import { cells } from '../../src/ledger/scan/cells.js';
import { Picker } from '../../src/ledger/scan/json/picker.js';
import { runs } from '../bench/agent.js';
import { agentsRecords, aiSdkSpans, liteLlmRecords, otlpExport, pythonJson } from '../bench/frameworks.js';
import { times } from '../support/ledgers.js';
import { tableOf } from './support.js';

const isWanted = (key) => key.startsWith('a');
const NEEDS = { a: true, b: { a: true, é: true }, c: isWanted };
const pickerOf = (accepts = () => true) => new Picker({ needs: NEEDS, askedPaths: [], accepts, unwrap: plainValue });

function pick(picker, text) {
  const bytes = Buffer.from(text);
  bytes.copy(cells.space(bytes.length));
  cells.endAt(bytes.length);
  const record = picker.pick(0, bytes.length);
  return record && picker.end === Buffer.byteLength(text.trimEnd()) ? record : null;
}

/** What is left of a parsed value by some needs. */
function needed(value, needs) {
  if (needs === true || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value))
    return needs === isWanted ? needed(otlpAttributes(value), needs) : value.map((item) => needed(item, needs));
  const needsOf = (key) => (needs === isWanted ? isWanted(key) : Object.hasOwn(needs, key) && needs[key]);
  return Object.fromEntries(
    Object.keys(value).flatMap((key) => (needsOf(key) ? [[key, needed(value[key], needsOf(key))]] : [])),
  );
}

const key = fc.constantFrom('a', 'ab', 'b', 'é', 'say "x"', 'a long key that is not wanted');
const scalar = fc.oneof(
  fc.constantFrom(null, true, false, '', 'two\nlines', 'back\\slash"', '日本😀', 1e-7, -3, 0.1),
  fc.string(),
  fc.nat().map((n) => n / 1000),
  fc.double({ min: -1e12, max: 1e12, noNaN: true }),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie('value'), { maxLength: 3 }), fc.dictionary(key, tie('value'))),
}));
const typed = fc.oneof(
  fc.record({ stringValue: fc.string() }),
  fc.record({ intValue: fc.nat() }),
  fc.constant({ arrayValue: { values: [{ stringValue: 'stop' }] } }),
  fc.nat(),
);
const entries = fc.array(fc.record({ key, value: typed }), { maxLength: 4 });
const long = fc.constantFrom(...['x', 'y'].map((mark) => ({ text: `${'-'.repeat(300)}${mark}${'-'.repeat(300)}` })));
const record = fc.record(
  { a: value, b: value, c: fc.oneof(entries, fc.dictionary(key, scalar)), d: value, e: long },
  { requiredKeys: [] },
);
const SPELLINGS = [JSON.stringify, pythonJson, (one) => JSON.stringify(one, null, '\t').replaceAll('\n', '\r\n')];

test('the picker builds what is needed of what JSON.parse builds', () => {
  fc.assert(
    fc.property(fc.array(record, { maxLength: 6 }), fc.constantFrom(...SPELLINGS), (records, spell) => {
      const picker = pickerOf();
      for (const text of [...records, ...records].map((one) => spell(one)))
        expect(pick(picker, text)).toEqual(needed(JSON.parse(text), NEEDS));
    }),
    { numRuns: 200 },
  );
});

test('of a damaged record it accepts nothing that JSON.parse would not', () => {
  const put = fc.constantFrom('', '"', '\\', '\n', '{', '}', '[', ']', ',', ':', '0', '-', 'e', '.', '\0');
  fc.assert(
    fc.property(record, fc.array(fc.tuple(fc.nat(), put), { minLength: 10 }), (one, edits) => {
      const [picker, whole] = [pickerOf(), JSON.stringify(one)];
      pick(picker, whole);
      for (const [at, text] of edits) {
        const damaged = whole.slice(0, 1 + (at % whole.length)) + text + whole.slice(2 + (at % whole.length));
        if (pick(picker, damaged)) expect(() => JSON.parse(damaged)).not.toThrow();
      }
    }),
    { numRuns: 300 },
  );
});

test('a record with other keys is left to the parser, though none of them is wanted', () => {
  const picker = pickerOf((keys) => !('step' in keys));
  expect(['{"a":1}', '{"step":2,"a":1}', '{"a":3}'].map((text) => pick(picker, text))).toEqual([
    { a: 1 },
    null,
    { a: 3 },
  ]);
});

test.each([
  ['LiteLLM', liteLlmRecords, 'request_tags.0'],
  ['OpenAI Agents', agentsRecords, 'output_type'],
  ['OTLP', (rows) => JSON.parse(otlpExport(aiSdkSpans(rows).map((span) => JSON.stringify(span)))), 'gen_ai.tool.type'],
])(
  'a file of %s gives the table of its whole records, with a field that the dialect does not need',
  async (_, recordsOf, by) => {
    const source = runs(1);
    const records = times(20, () => recordsOf(source.next().value));
    const columns = ({ files, input, ...table }) =>
      Object.entries(table).map(([name, column]) => [
        name,
        column?.codes ? [...column.codes].map((code) => column.names.nameOf(code)) : column,
      ]);
    const expected = await readLedgers([{ records }], { by });
    expect(expected.group.names.size).toBeGreaterThan(1);
    expect(columns(await tableOf(records, { by }))).toEqual(columns(expected));
  },
);
