import { expect } from 'vitest';
import { Kind, Mark, Status } from '../../src/core/call-table.js';
import { dialectOf } from '../../src/ledger/formats/dialects/dialects.js';
import { tableOf } from '../ledger/support.js';
import { T0 } from '../support/ledgers.js';

/** The rows that records, or the text or bytes of a file, are read as. */
export async function rowsOf(content, options = {}) {
  if (Array.isArray(content)) content.forEach(expectNeedsDeclared);
  const table = await tableOf(content, options);
  const text = (column, row) => table[column]?.names.nameOf(table[column].codes[row]) || undefined;
  const number = (column, row) => (table[column]?.[row] >= 0 ? table[column][row] : undefined);
  return Array.from({ length: table.count }, (_, row) => ({
    kind: Kind[table.kind[row]],
    status: Status[table.status[row]],
    marks: Object.keys(Mark).filter((name) => /^\D/.test(name) && table.marks[row] & Mark[name]),
    ...Object.fromEntries(['run', 'step', 'scope', 'model', 'provider'].map((name) => [name, text(name, row)])),
    ...Object.fromEntries(['latencyMs', 'ttftMs', 'costUsd'].map((name) => [name, number(name, row)])),
    tokens: ['inputTokens', 'outputTokens', 'cachedTokens', 'reasoningTokens'].map((name) => number(name, row)),
  }));
}

function typed(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(typed) } };
  if (typeof value === 'number') return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  return typeof value === 'boolean' ? { boolValue: value } : { stringValue: value };
}

export const otlpAttributes = (attributes) =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: typed(value) }));

/** An OTLP/JSON export of spans, which unless they say otherwise last a second and have one parent. */
export function otlp(...spans) {
  const full = spans.map(({ attributes = {}, from = 0, to = 1000, ...span }, i) => ({
    traceId: 'ab'.repeat(16),
    spanId: String(i + 1).padStart(16, '0'),
    parentSpanId: 'f'.repeat(16),
    name: 'span',
    startTimeUnixNano: `${T0 + from}000000`,
    endTimeUnixNano: `${T0 + to}000000`,
    attributes: otlpAttributes(attributes),
    ...span,
  }));
  return { resourceSpans: [{ scopeSpans: [{ spans: full }] }] };
}

export const chat = (model, more) => ({ 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': model, ...more });

/** What is left of a value by a dialect's needs, worked out in the plainest way. */
export function needed(value, needs) {
  if (needs === true || typeof value !== 'object' || value === null) return value;
  const isPicker = typeof needs === 'function';
  if (Array.isArray(value))
    return isPicker ? value.filter(({ key }) => needs(key)) : value.map((item) => needed(item, needs));
  const entries = Object.entries(value).filter(([key]) => (isPicker ? needs(key) : Object.hasOwn(needs, key)));
  return Object.fromEntries(entries.map(([key, item]) => [key, isPicker ? item : needed(item, needs[key])]));
}

/** A dialect that reads more than it declares would give other rows from a file than from memory. */
function expectNeedsDeclared(record) {
  const { needs, rows } = dialectOf(record) ?? {};
  const fieldsOf = (given) => Array.from(rows(given), ({ fields }) => fields);
  if (needs) expect(fieldsOf(needed(record, needs))).toEqual(fieldsOf(record));
}
