import { parseConditions } from '../../core/conditions.js';
import { counted, listed, quote, shellWord } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { isShowable, withoutFreeText } from '../table/free-text.js';
import { type ReadLog, rowsIn } from '../table/read-log.js';
import { possibleLatencies } from './column-sample.js';
import { type ColumnOptions, findColumn, hasTiming, NO_COLUMN, resolveColumns } from './field-names.js';

/** In a file without a header, the first row stands where the names belong. */
const shownColumn = (name: string): string =>
  isShowable(name) || /^[\w.-]+$/.test(name) ? withoutFreeText(name) : '…';

export const hadCalls = (log: ReadLog): boolean => log.used > 0 && log.isTimed;

/** Refuses a file that gave no call. Among other files it is let pass, unless it seems to hold durations. */
export function checkFileWithoutCalls(file: string, log: ReadLog, options: ColumnOptions, isOnlyFile: boolean): void {
  const columns = [...log.columns.keys()];
  const isUnderstood = hasTiming(resolveColumns(columns, options, log.doubts));
  const likely = isUnderstood ? [] : possibleLatencies(log.columns, options).filter(isShowable);
  if (!isOnlyFile && likely.length === 0) return;
  if (columns.length > 0 && (options.stepColumns || options.fields?.latency))
    checkColumnsExist(file, log, options, true);
  if (!isUnderstood && columns.length > 0) throw noLatencyError(file, log, likely);
  const rows = rowsIn(log);
  const reasons = Object.entries(log.skipped).map(([reason, count]) => `${count} ${reason}`);
  const problem = rows === 0 ? 'has no rows' : `has no call in its ${counted(rows, 'row')} (${listed(reasons)})`;
  throw new InputError(problem, 'Check that the agent wrote it: each row needs a latency_ms.', { file });
}

/** Offers only what the file's values show would work. */
function noLatencyError(file: string, { columns, doubts }: ReadLog, likely: readonly string[]): InputError {
  const names = [...columns.keys()];
  if (names.some((name) => name.endsWith('.0')) && names.some((name) => name.endsWith('.1')))
    return new InputError('holds columns rather than rows', "In pandas, save it with to_json(orient='records').", {
      file,
    });
  const why = doubts.unfit.map(
    (name) => `${name} ${columns.get(name) === 'date' ? 'holds dates' : 'never varies, like a setting'}`,
  );
  const problem = `no column gives a latency${why.length > 0 ? ` (${listed(why)})` : ''}. The columns are ${listed(names.map(shownColumn), 30)}`;
  const error = (fix: string, retryWith?: string[]): InputError => new InputError(problem, fix, { file }, retryWith);
  const durations = likely.filter((name) => columns.get(name) !== 'number');
  const dates = names.filter((name) => columns.get(name) === 'date' && isShowable(name));
  if (durations.length > 1 && !durations.some((name) => name.includes(','))) {
    const fix =
      'If each row is a run, name its steps with --step-columns. If it is one call, use --field latency=COLUMN.';
    return error(fix, ['--step-columns', durations.join(',')]);
  }
  if (durations.length > 0)
    return error('Name the column with --field latency=COLUMN.', ['--field', `latency=${durations[0]}`]);
  if (likely.length > 0)
    return error(
      `If it is ${likely[0]}, add --field ${shellWord(`latency=${likely[0]}`)} and its unit, as in --unit ms.`,
    );
  if (dates.length > 1)
    return error(`If two of ${listed(dates)} time each call, name them with --field start=COLUMN --field end=COLUMN.`);
  if ([...columns.values()].some((content) => content === null || content === 'number' || content === 'constant'))
    return error('Name the column with --field latency=COLUMN, and add --unit if its name has none.');
  return error('Log how long each call took, as latency_ms.');
}

/** A misspelt column would otherwise be read as one that no row has. */
export function checkColumnsExist(file: string, log: ReadLog, options: ColumnOptions, onlyLatency = false): void {
  const { fields = {}, stepColumns = [], by } = options;
  const columns = [...log.columns.keys()];
  const tested = parseConditions(options.where).filter(({ ownField }) => ownField !== 'status' && ownField !== 'kind');
  const named = onlyLatency ? [fields.latency] : [...Object.values(fields), by, ...tested.map(({ field }) => field)];
  const missing = [...stepColumns, ...named].find(
    (name) => name && name !== NO_COLUMN && !findColumn([...log.namedColumns, ...columns], name),
  );
  if (missing === undefined) return;
  const fix =
    columns.length > 0 ? didYouMean(missing, columns.map(shownColumn)) : 'Name an attribute that the spans have.';
  throw new InputError(`no row has a field ${quote(missing)}`, fix, { file });
}
