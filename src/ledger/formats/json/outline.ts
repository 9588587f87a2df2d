import type { Binding } from '../../fields/binding.js';
import type { RowWriter } from '../../fields/row-writer.js';
import type { Outline } from '../../scan/stretches.js';
import { isObject, type JsonObject } from '../dialects/dialect.js';
import { flatten } from '../flatten.js';
import { ATTEMPTS, listCells } from '../records.js';

/** A longer list is left to the parser. */
const MOST_ATTEMPTS = 16;

/**
 * How the values of a record, in the order of its text, become rows. The values of its attempts stand among its own,
 * so each row gets a binding in which the cells of the others have no name.
 */
export function outlineOf(record: JsonObject, binding: Binding, writer: RowWriter): Outline {
  const { keys, wanted, dialect } = binding;
  const cell = keys.findIndex((key) => ATTEMPTS.test(key));
  const list = record[keys[cell]];
  const isLadder = Array.isArray(list) && list.length > 0 && list.length <= MOST_ATTEMPTS && list.every(isObject);
  if (!isLadder || wanted.has(cell) || writer.options.stepColumns)
    return { keys, binding, attempts: [], attemptsCell: -1, listCells: listCells(binding) };

  const attemptKeys = list.map((attempt) => flatten(attempt).keys);
  const unnamed = (count: number): string[] => Array(count).fill('');
  const holder = writer.bindingFor(keys.toSpliced(cell, 1, ...unnamed(attemptKeys.flat().length)), dialect);
  return {
    keys: keys.toSpliced(cell, 1, ...attemptKeys.flat()),
    binding: holder,
    attempts: attemptKeys.map((own, i) =>
      writer.bindingFor([...unnamed(cell + attemptKeys.slice(0, i).flat().length), ...own]),
    ),
    attemptsCell: cell,
    listCells: listCells(holder),
  };
}
