import { type CallTable, isAnswer, Kind, type TextColumn } from '../../core/call-table.js';
import { rename } from './labels.js';

const DATE_SUFFIX = /[-@](\d{4}-\d\d-\d\d|\d{8}|\d{4})$/;

/**
 * Many tools name the model that answered, such as `gpt-4o-2024-08-06`. For a failure they can only name the one that
 * was asked for, `gpt-4o`. A name that never answered becomes its one dated form, so that a retry stays on its rung.
 */
export function joinDatedModels(table: CallTable): void {
  const { model, provider, kind, status } = table;
  if (!model) return;
  const names = Array.from({ length: model.names.size }, (_, code) => model.names.nameOf(code));
  const known = new Set(names);
  const datedNames = new Map<string, string | null>();
  for (const name of names) {
    const plain = name.replace(DATE_SUFFIX, '');
    if (plain !== name && known.has(plain)) datedNames.set(plain, datedNames.has(plain) ? null : name);
  }
  if (datedNames.size === 0) return;
  for (let row = 0; row < table.count; row++)
    if (kind[row] === Kind.Model && isAnswer(status[row])) datedNames.delete(names[model.codes[row]]);

  const dated = (column: TextColumn): TextColumn =>
    rename(column, (code) => datedNames.get(column.names.nameOf(code)) ?? column.names.nameOf(code));
  table.model = dated(model);
  table.step = dated(table.step);
  table.provider = provider && dated(provider);
}
