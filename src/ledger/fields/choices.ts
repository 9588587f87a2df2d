import { cells } from '../scan/cells.js';
import { Decoding, decodingOfInstants, plainValueOf } from '../scan/plain.js';
import type { Column } from './field-names.js';

/** A column that can fill a role, and the next best in case its cell is empty. */
export class Choice implements Column {
  readonly cell: number;
  readonly name: string;
  readonly unitMs: number;
  readonly isMapped: boolean;
  /** Once it has been picked: its value, if that was plain enough to be decoded from the bytes; else NaN. */
  plain = Number.NaN;

  constructor(
    { cell, name, unitMs, isMapped }: Column,
    readonly next: Choice | null,
    readonly decoding: Decoding,
    /** The unit of a bare number: the column's, or else that of `--unit`. */
    readonly plainUnitMs: number,
  ) {
    this.cell = cell;
    this.name = name;
    this.unitMs = unitMs;
    this.isMapped = isMapped;
  }
}

/** The first of some columns, best first, that leads to the others. */
export function choicesOf(columns: readonly Column[], isInstant = false, givenUnitMs = 0): Choice | null {
  return columns.reduceRight<Choice | null>(
    (next, column) =>
      new Choice(
        column,
        next,
        isInstant ? decodingOfInstants(column.unitMs) : Decoding.Number,
        column.unitMs || givenUnitMs,
      ),
    null,
  );
}

/** The best choice for a number or an instant whose cell has a value. */
export function pickAmount(first: Choice): Choice | null {
  first.plain = cells.plain[first.cell];
  return first.plain >= 0 ? first : pickUndecoded(first);
}

/** The scanners decode a value only as a shortcut. What they leave, and all that comes from a parser, is decoded here. */
function pickUndecoded(first: Choice): Choice | null {
  let choice: Choice | null = first;
  while (choice !== null && !cells.has(choice.cell)) choice = choice.next;
  if (choice !== null) choice.plain = plainValueOf(choice.decoding, choice.cell);
  return choice;
}

export function hasValue(first: Choice | null): boolean {
  for (let choice = first; choice !== null; choice = choice.next) if (cells.has(choice.cell)) return true;
  return false;
}
