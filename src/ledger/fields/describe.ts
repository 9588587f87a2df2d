import { msInUnit, unitNameOf } from '../../core/duration.js';
import { fieldsWithColumn } from '../../core/fields.js';
import { shellWord } from '../../core/format.js';
import { RUN_ID_COLUMNS } from '../table/chunk.js';
import { isShowable } from '../table/free-text.js';
import { logColumn, type ReadLog } from '../table/read-log.js';
import type { Binding } from './binding.js';
import { type ColumnOptions, hasTiming, type SourceColumn } from './field-names.js';

const TOLD_FIELDS = [
  'latency',
  'step',
  'provider',
  'start',
  'end',
  'timestamp',
  'ttft',
  'timeout',
  'cost',
  'flow',
  'scope',
  ...fieldsWithColumn('count'),
] as const;
const STEP_LIKE = /prompt|agent|node|phase|action|function|purpose|role|label|event|type|method|endpoint|route/i;

/** Logs which columns there are, for messages. */
export function logSeenColumns(binding: Binding, log: ReadLog): void {
  const { keys, columns, dialect, stepColumns } = binding;
  binding.seenIn = log;
  // The user never saw the columns of a row that a dialect made.
  if (!dialect?.rows) for (const key of keys) logColumn(log, key);
  for (const { name, isMapped } of [...Object.values(columns).flat(), ...stepColumns])
    if (isMapped) log.namedColumns.add(name);
  for (const { condition, columns: tested } of binding.conditions)
    if (tested.length > 0) log.namedColumns.add(condition.field);
}

/** Logs which column became what, for the report, once a row has been used. */
export function logUsedColumns(binding: Binding, log: ReadLog, options: ColumnOptions): void {
  const { columns, dialect } = binding;
  const { stepColumns } = options;
  const isTranslated = dialect?.rows !== undefined;
  binding.usedIn = log;
  log.isTimed ||= hasTiming(columns) || columns.span.length + columns.timeout.length > 0 || stepColumns !== undefined;
  if (dialect) log.formats.add(dialect.name);
  const tell = (field: string, column: SourceColumn | undefined): void => {
    if (!column || (isTranslated && !column.isMapped)) return;
    const unitMs = column.unitMs || (field === 'latency' ? msInUnit(options.unit) : 0);
    const unit = unitNameOf(unitMs) ?? null;
    log.fields.set(`${field} ${column.name}`, { field, column: column.name, unit });
  };
  const { start, end, latency, step, model, provider, run } = columns;
  const isByClock = start.length > 0 && end.length > 0 && !latency[0]?.unitMs && !(latency[0] && options.unit);
  const shown: Partial<Record<string, SourceColumn>> = {
    ...Object.fromEntries(TOLD_FIELDS.map((field) => [field, columns[field][0]])),
    latency: latency.find(({ name }) => !binding.doubts.empty.includes(name)),
    ...(isByClock && { latency: { ...end[0], name: `${end[0].name} − ${start[0].name}`, unitMs: 0 } }),
    ...(start.length > 0 && { timestamp: undefined }),
    step: stepColumns ? undefined : (step[0] ?? model[0] ?? provider[0]),
    status: columns.status[0] ?? columns.success[0] ?? columns.error[0] ?? columns.hits[0],
  };
  for (const [field, column] of Object.entries(shown)) tell(field, column);
  for (const { rank, name, isMapped } of run)
    if ((isMapped || !isTranslated) && !log.runIdColumns.has(RUN_ID_COLUMNS[rank]))
      log.runIdColumns.set(RUN_ID_COLUMNS[rank], name);
  if (isTranslated) return;
  log.lacksStep ||= step.length === 0 && !stepColumns;
  for (const cell of binding.wanted) log.readColumns.add(binding.keys[cell]);
}

/** What the user may want to say about the columns that were not understood. */
export function columnNotes({ fields, columns, readColumns, lacksStep }: ReadLog): string[] {
  const unitless = [...fields.values()].find(
    ({ field, column }) => field === 'ttft' && columns.get(column) === 'number',
  );
  const steps = [...columns.keys()]
    .filter((key) => lacksStep && columns.get(key) === 'label' && !readColumns.has(key))
    .filter((key) => isShowable(key) && !/id$|level|error/i.test(key))
    .sort((a, b) => Number(STEP_LIKE.test(b)) - Number(STEP_LIKE.test(a)))
    .slice(0, 3)
    .map((key) => `--field ${shellWord(`step=${key}`)}`);
  return [
    ...(unitless ? [`Numbers in ${unitless.column} have no unit and were left out; add --unit.`] : []),
    ...(steps.length > 0 ? [`No column names the step; try ${steps.join(' or ')}.`] : []),
  ];
}
