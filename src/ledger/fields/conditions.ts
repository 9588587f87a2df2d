import { Status } from '../../core/call-table.js';
import type { RunCondition } from '../../core/conditions.js';
import { FIELDS, type Field } from '../../core/fields.js';
import type { Row } from '../scan/row.js';
import { type FieldColumns, findColumn, type SourceColumn } from './field-names.js';
import { kindNamed } from './values/kinds.js';
import { listIn } from './values/lists.js';
import { statusNamed } from './values/statuses.js';
import { WordReader } from './values/words.js';

/** A condition of `--where`, and the columns of one binding that it tests, best first. */
export interface BoundCondition {
  condition: RunCondition;
  columns: SourceColumn[];
  /** Whether a row has the value. The kind and status are those that were worked out for it. */
  isMet(row: Row, call: { kind: number; status: number } | null): boolean;
}

/** Tests rows for the value of one condition, whatever its case. A number may be written in any way, and a list may hold it. */
export class ConditionReader {
  private readonly words: WordReader;

  constructor(private readonly condition: RunCondition) {
    const wanted = condition.value.normalize().toLowerCase();
    // Long numbers are ids, and a double would take neighbours for the same.
    const number = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(wanted) ? Number(wanted) : null;
    const isWanted = (text: string): boolean =>
      text.normalize().toLowerCase() === wanted || (/^-?[\d.]+$/.test(text) && Number(text) === number);
    this.words = new WordReader(
      (text) => Number(isWanted(text) || (listIn(text)?.some((item) => isWanted(String(item))) ?? false)),
      0,
      true,
    );
  }

  bind(keys: readonly string[], fields: FieldColumns): BoundCondition {
    const { condition, words } = this;
    const { field, ownField, value } = condition;
    const own = ownField
      ? [ownField, ...(FIELDS[ownField].otherwise ?? [])].flatMap((name) => fields[name as Field])
      : [];
    const column = findColumn(keys, field);
    const columns = column && !(ownField === field && own[0]?.isMapped) ? [column] : own;
    const status = ownField === 'status' ? statusNamed(value) : undefined;
    const kind = ownField === 'kind' ? kindNamed(value) : undefined;
    const isMet: BoundCondition['isMet'] = (row, call) => {
      if (call !== null && ((call.status || Status.Ok) === status || call.kind === kind)) return true;
      const { cell } = columns.find((one) => row.has(one.cell)) ?? columns[0] ?? {};
      return cell !== undefined && words.read(row, cell) === 1;
    };
    return { condition, columns, isMet };
  }
}
