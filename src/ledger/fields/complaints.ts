import { counted, listed, quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { withoutFreeText } from '../table/free-text.js';
import { note, type ReadLog } from '../table/read-log.js';
import { type ColumnOptions, findColumn, hasTiming, NO_COLUMN, resolveColumns, splitUnit } from './field-names.js';

const LATENCY_LIKE = /laten|durat|elaps|took|time(?!stamp)|sec|milli/i;

/** A file that gave nothing must not go unnoticed. Among others it is only noted, unless it seems to hold durations. */
export function checkFileHadCalls(file: string, log: ReadLog, options: ColumnOptions, isOnlyFile: boolean): void {
  if (log.used > 0 && log.isTimed) return;
  const columns = [...log.columns];
  const rows = Object.values(log.skipped).reduce((total, count) => total + count, log.used);
  const durations = columns.filter((column) => splitUnit(column).unitMs > 0);
  const isUnderstood = hasTiming(resolveColumns(columns, options));
  if (
    !isOnlyFile &&
    (isUnderstood || !columns.some((column) => LATENCY_LIKE.test(column) || durations.includes(column)))
  ) {
    note(log, 'empty', `${file} has no calls.`);
    return;
  }
  if (columns.length > 0 && (options.stepColumns || options.fields?.latency))
    checkColumnsExist(file, log, options, true);
  if (isUnderstood || columns.length === 0) {
    const reasons = Object.entries(log.skipped).map(([reason, count]) => `${count} ${reason}`);
    const problem = rows === 0 ? 'has no rows' : `has no call in its ${counted(rows, 'row')} (${listed(reasons)})`;
    throw new InputError(problem, 'Check that the agent wrote it: each row needs a latency_ms.', { file });
  }
  const problem = `no column gives a latency. The columns are ${listed(columns.map(withoutFreeText), 30)}`;
  const likely = durations[0] ?? columns.find((column) => LATENCY_LIKE.test(column));
  if (columns.some((column) => column.endsWith('.0')) && columns.some((column) => column.endsWith('.1'))) {
    throw new InputError('holds columns rather than rows', "In pandas, save it with to_json(orient='records').", {
      file,
    });
  }
  if (durations.length > 1) {
    const fix =
      'If each row is a run, name its steps with --step-columns. If it is one call, use --field latency=COLUMN.';
    throw new InputError(problem, fix, { file }, ['--step-columns', durations.join(',')]);
  }
  const fix = 'Name the column with --field latency=COLUMN, and add --unit if its name has none.';
  throw new InputError(problem, fix, { file }, likely ? ['--field', `latency=${likely}`] : undefined);
}

/** A misspelt column would otherwise be read as one that no row has. */
export function checkColumnsExist(file: string, log: ReadLog, options: ColumnOptions, onlyLatency = false): void {
  const { fields = {}, stepColumns = [], by } = options;
  const columns = [...log.columns];
  const named = onlyLatency ? [fields.latency] : [...Object.values(fields), by];
  const missing = [...stepColumns, ...named].find(
    (name) => name && name !== NO_COLUMN && !findColumn([...log.namedColumns, ...columns], name),
  );
  if (missing === undefined) return;
  const fix =
    columns.length > 0 ? didYouMean(missing, columns.map(withoutFreeText)) : 'Name an attribute that the spans have.';
  throw new InputError(`no row has a field ${quote(missing)}`, fix, { file });
}
