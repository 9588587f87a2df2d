import { UNITS_MS } from '../../core/duration.js';
import { fieldsWhere } from '../../core/fields.js';
import { shellWord } from '../../core/format.js';
import { cells } from '../scan/cells.js';
import { addTally, emptyTally, note, noteColumns, type Tally } from '../table/tally.js';
import type { Binding } from './binding.js';
import { type Column, type ColumnOptions, hasTiming } from './field-names.js';

const TOLD_FIELDS = [
  'latency',
  'run',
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
  ...fieldsWhere(({ holds, column }) => holds === 'count' && column),
] as const;
const STEP_LIKE = /prompt|agent|node|phase|action|function|purpose|role|label|event|type|method|endpoint|route/i;

type TextOf = (cell: number) => string;

/** Notes for messages which columns there are. */
export function sight(binding: Binding, tally: Tally, options: ColumnOptions): void {
  binding.sighting ??= describeColumns(binding, null, options);
  addTally(tally, binding.sighting);
  binding.sightedIn = tally;
}

/** Notes for the report which column became what, once the row in `cells` has been used. */
export function describe(binding: Binding, tally: Tally, options: ColumnOptions): void {
  binding.description ??= describeColumns(binding, (cell) => cells.text(cell).trim(), options);
  addTally(tally, binding.description);
  binding.describedIn = tally;
}

/** `textOf` shows a row that was used, if any was. */
function describeColumns(binding: Binding, textOf: TextOf | null, options: ColumnOptions): Tally {
  const tally = emptyTally();
  const { keys, columns, dialect } = binding;
  const { stepColumns } = options;
  // The user never saw the columns of a row that a dialect made.
  const isTranslated = dialect?.rows !== undefined;
  const mapped = Object.values(columns)
    .flat()
    .filter(({ isMapped }) => isMapped);
  noteColumns(tally, isTranslated ? [] : keys);
  for (const { name } of [...mapped, ...binding.stepColumns]) tally.namedColumns.add(name);
  if (!textOf) return tally;
  tally.isTimed ||= hasTiming(columns) || columns.span.length + columns.timeout.length > 0 || stepColumns !== undefined;
  if (dialect) tally.formats.add(dialect.name);
  const tell = (field: string, column: Column | undefined): void => {
    if (!column || (isTranslated && !column.isMapped)) return;
    const unitMs = column.unitMs || (field === 'latency' && UNITS_MS.get(options.unit ?? ''));
    const unit = [...UNITS_MS].find(([, ms]) => ms === unitMs)?.[0] ?? null;
    tally.fields.set(`${field} ${column.name}`, { field, column: column.name, unit });
  };
  const { start, end, latency, step, model, provider, run, session, ttft } = columns;
  const isByClock = start.length > 0 && end.length > 0 && !latency[0]?.unitMs && !(latency[0] && options.unit);
  const shown: Partial<Record<string, Column>> = {
    ...Object.fromEntries(TOLD_FIELDS.map((field) => [field, columns[field][0]])),
    ...(isByClock && { latency: { ...end[0], name: `${end[0].name} − ${start[0].name}`, unitMs: 0 } }),
    ...(start.length > 0 && { timestamp: undefined }),
    step: stepColumns ? undefined : (step[0] ?? model[0] ?? provider[0]),
    status: columns.status[0] ?? columns.success[0] ?? columns.error[0] ?? columns.hits[0],
  };
  for (const [field, column] of Object.entries(shown)) tell(field, column);
  if (isTranslated) return tally;
  if (run.length > 0 && run[0] === session[0]) {
    note(
      tally,
      'session',
      `Each ${run[0].name} is taken as one run; if a session holds several, add --run-gap 30s or --field run=….`,
    );
  }
  // These go by one row, so the ledger's first such row settles them, whichever rows the other threads saw first.
  if (ttft.length > 0 && !ttft[0].unitMs && !options.unit) {
    const isBare = /^[\d.,]*$/.test(textOf(ttft[0].cell));
    note(tally, 'ttft', isBare ? `Numbers in ${ttft[0].name} have no unit and were left out; add --unit.` : '');
  }
  if (step.length === 0 && !stepColumns) {
    const flags = likelySteps(binding, textOf).map((key) => `--field ${shellWord(`step=${key}`)}`);
    note(tally, 'step', flags.length > 0 ? `No column names the step; try ${flags.join(' or ')}.` : '');
  }
  return tally;
}

/** Unused columns whose value looks like a label. */
function likelySteps({ keys, wanted }: Binding, textOf: TextOf): string[] {
  const isLabel = (key: string, cell: number): boolean =>
    key !== '' &&
    !wanted.has(cell) &&
    !/id$|level|error/i.test(key) &&
    /^(?!(true|false|null|none)$)(?!.*[\da-f]{8})\p{L}[^\s]{1,47}$/iu.test(textOf(cell));
  return keys
    .filter(isLabel)
    .sort((a, b) => Number(STEP_LIKE.test(b)) - Number(STEP_LIKE.test(a)))
    .slice(0, 3);
}
