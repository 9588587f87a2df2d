import { isObject } from '../../core/json.js';
import type { Binding } from '../fields/binding.js';
import { RowError } from '../fields/row-error.js';
import type { TableWriter } from '../fields/table-writer.js';
import type { BlockReader } from '../scan/feed.js';
import { type JsonFile, type JsonHandler, JsonScanner } from '../scan/json/json-scanner.js';
import { Picker } from '../scan/json/picker.js';
import type { Outline } from '../scan/json/shapes.js';
import type { Row } from '../scan/row.js';
import type { Dialect, JsonObject, Needs } from './dialects/dialect.js';
import { dialectOf } from './dialects/dialects.js';
import { otlp, plainValue } from './dialects/spans/otlp.js';
import { flatten, isPayload } from './flatten.js';
import { RecordReader, type RecordSink } from './record-reader.js';
import { ATTEMPTS, listCells } from './row-lists.js';

/** A longer list is left to the parser. */
const MOST_ATTEMPTS = 16;

/** Reads a JSON ledger: rows of a known shape in place, records of a known dialect by picking, and all else by `JSON.parse`. */
export function openJsonReader(
  source: JsonFile & { isSampled: boolean },
  writer: TableWriter,
  sink?: RecordSink,
): BlockReader {
  const { file, notation } = source;
  const records = new RecordReader(writer, file, notation);
  records.samplesLists = !source.isSampled;
  const write = (row: Row, bindings: Binding[], line: number): void => {
    try {
      if (bindings.length === 1) writer.write(row, bindings[0], line);
      else writer.writeLadder(bindings, () => row, line);
    } catch (error) {
      writer.reject(error, { file, line });
    }
  };
  const expect = (dialect: Dialect | undefined): void => {
    if (!dialect?.needs || sink) return;
    const picker = writer.pickers.get(dialect) ?? pickerFor(dialect, dialect.needs, records.askedNames);
    writer.pickers.set(dialect, picker);
    handler.picked = { picker, write: (record, line) => records.readInDialect(record, line, dialect) };
  };
  const handler: JsonHandler<Binding> = {
    record(record, line): Outline<Binding> | null {
      sink?.(record, line);
      expect(dialectOf(record));
      const binding = sink ? null : records.read(record, line);
      return binding && outlineOf(record, binding, writer);
    },
    picked: undefined,
    scanned: sink ? undefined : { shapes: writer.shapes, write },
    skip: (reason) => writer.skip(reason),
    reject: (problem, line, fix) => writer.reject(new RowError(problem, fix), { file, line }),
  };
  // A first record too long to be sampled is most often an OTLP export, and costs too much to be parsed on trial.
  expect(source.isSampled ? [...writer.pickers.keys()].at(-1) : otlp);
  return new JsonScanner(source, handler);
}

function pickerFor(dialect: Dialect, needs: Needs, askedPaths: readonly string[]): Picker {
  return new Picker({ needs, askedPaths, accepts: (record) => dialectOf(record) === dialect, unwrap: plainValue });
}

/**
 * How the values of a record, in the order of its text, become rows. The values of its attempts stand among its own,
 * so each row gets a binding in which the cells of the others have no name.
 */
function outlineOf(record: JsonObject, binding: Binding, writer: TableWriter): Outline<Binding> {
  const { keys, wanted, dialect } = binding;
  const cell = keys.findIndex((key) => ATTEMPTS.test(key));
  const list = record[keys[cell]];
  const isLadder = Array.isArray(list) && list.length > 0 && list.length <= MOST_ATTEMPTS && list.every(isObject);
  if (!isLadder || wanted.has(cell) || writer.options.stepColumns)
    return { keys, rows: [binding], listCells: listCells(binding), isPayload };

  const attemptKeys = list.map((attempt) => flatten(attempt).keys);
  const unnamed = (count: number): string[] => Array(count).fill('');
  const holder = writer.bindings.ofKeys(keys.toSpliced(cell, 1, ...unnamed(attemptKeys.flat().length)), dialect);
  const attempts = attemptKeys.map((own, i) =>
    writer.bindings.ofKeys([...unnamed(cell + attemptKeys.slice(0, i).flat().length), ...own]),
  );
  return {
    keys: keys.toSpliced(cell, 1, ...attemptKeys.flat()),
    rows: [holder, ...attempts],
    attempts: { key: keys[cell], cell },
    listCells: listCells(holder),
    isPayload,
  };
}
