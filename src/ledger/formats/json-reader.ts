import type { Binding } from '../fields/binding.js';
import { RowError } from '../fields/row-error.js';
import type { TableWriter } from '../fields/table-writer.js';
import type { BlockReader } from '../scan/feed.js';
import { type JsonFile, JsonScanner } from '../scan/json-scanner.js';
import type { Row } from '../scan/row.js';
import type { Outline } from '../scan/shapes.js';
import { isObject, type JsonObject } from './dialects/dialect.js';
import { flatten } from './flatten.js';
import { ATTEMPTS, listCells, RecordReader, type RecordSink } from './record-reader.js';

/** A longer list is left to the parser. */
const MOST_ATTEMPTS = 16;

/** Reads a JSON ledger: known shapes by the scanner, all else by `JSON.parse`, and both through the same binding. */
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
  return new JsonScanner<Binding>(source, {
    record(record, line) {
      sink?.(record, line);
      const binding = sink ? null : records.read(record, line);
      return binding && outlineOf(record, binding, writer);
    },
    scanned: sink ? undefined : { shapes: writer.shapes, write },
    skip: (reason) => writer.skip(reason),
    reject: (problem, line, fix) => writer.reject(new RowError(problem, fix), { file, line }),
  });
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
    return { keys, rows: [binding], listCells: listCells(binding) };

  const attemptKeys = list.map((attempt) => flatten(attempt).keys);
  const unnamed = (count: number): string[] => Array(count).fill('');
  const holder = writer.bindingFor(keys.toSpliced(cell, 1, ...unnamed(attemptKeys.flat().length)), dialect);
  const attempts = attemptKeys.map((own, i) =>
    writer.bindingFor([...unnamed(cell + attemptKeys.slice(0, i).flat().length), ...own]),
  );
  return {
    keys: keys.toSpliced(cell, 1, ...attemptKeys.flat()),
    rows: [holder, ...attempts],
    attempts: { key: keys[cell], cell },
    listCells: listCells(holder),
  };
}
