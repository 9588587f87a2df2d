import { Decoding, decodingOfInstants, type Row } from '../scan/row.js';
import type { SourceColumn } from './field-names.js';

/** A column that can fill a field, and the next best in case its cell is empty. */
export class ColumnChoice {
  readonly cell: number;
  readonly name: string;
  readonly unitMs: number;
  readonly isMapped: boolean;
  /** Once it has been picked: its value, if that was a number or an instant in a plain spelling; else NaN. */
  plain = Number.NaN;

  constructor(
    { cell, name, unitMs, isMapped }: SourceColumn,
    readonly next: ColumnChoice | null,
    readonly decoding: Decoding,
  ) {
    this.cell = cell;
    this.name = name;
    this.unitMs = unitMs;
    this.isMapped = isMapped;
  }

  /** The best of the choices whose cell has a value, with that value decoded. */
  pick(row: Row): ColumnChoice | null {
    this.plain = row.scanned(this.cell);
    return this.plain >= 0 ? this : this.pickUndecoded(row);
  }

  hasValue(row: Row): boolean {
    return row.has(this.cell) || (this.next?.hasValue(row) ?? false);
  }

  private pickUndecoded(row: Row): ColumnChoice | null {
    if (!row.has(this.cell)) return this.next?.pick(row) ?? null;
    this.plain = row.decode(this.cell, this.decoding);
    return this;
  }
}

/** The first of some columns, best first, that leads to the others. */
export function choicesOf(columns: readonly SourceColumn[], isInstant = false): ColumnChoice | null {
  return columns.reduceRight<ColumnChoice | null>(
    (next, column) => new ColumnChoice(column, next, isInstant ? decodingOfInstants(column.unitMs) : Decoding.Number),
    null,
  );
}
