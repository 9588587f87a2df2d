import { Clock } from '../core/tables.js';
import type { Dialect } from './dialects/dialect.js';
import { type Column, type ColumnOptions, type Columns, findColumn, type Role, resolveColumns } from './field-names.js';
import type { Tally } from './tally.js';
import { STATUS_ROLES } from './values/statuses.js';

/** The roles whose value is a duration, an instant or a price, and those whose value is a name. */
const AMOUNT_ROLES = ['latency', 'start', 'end', 'timestamp', 'ttft', 'firstToken', 'timeout', 'cost'] as const;
export const ID_ROLES = ['run', 'flow', 'call', 'span', 'parent', 'source'] as const;
export const PICKED_ROLES = [...AMOUNT_ROLES, ...ID_ROLES, 'step', 'provider', 'model', 'tool', 'group'] as const;
export type PickedRole = (typeof PICKED_ROLES)[number];

/** What the fields of one header or key set mean. Every reader's rows are written through a binding. */
export class Binding {
  readonly columns: Columns;
  /** The cells that are read at all, and those that are read as text. */
  readonly wanted: Set<number>;
  readonly wantedAsText: Set<number>;
  readonly byCell: Column[] = [];
  readonly stepColumns: Column[];
  /** The roles that have a column here. */
  readonly pickedRoles: PickedRole[];
  readonly statusRoles: typeof STATUS_ROLES;
  /** What a lone timestamp is known to be. */
  readonly loneClock: number;
  /** What a report says of these columns: if none of their rows was used, and if one was. */
  sighting: Tally | null = null;
  description: Tally | null = null;
  /** The tally that has been given the description. */
  describedIn: Tally | null = null;
  /** Its latest row in the batch at hand, or -1. */
  lastRow = -1;

  constructor(
    readonly keys: readonly string[],
    options: ColumnOptions,
    readonly dialect?: Dialect,
  ) {
    const columns = resolveColumns(keys, options);
    const isThere = (role: Role): boolean => columns[role].length > 0;
    this.columns = columns;
    this.pickedRoles = PICKED_ROLES.filter(isThere);
    this.statusRoles = STATUS_ROLES.filter(isThere);
    this.stepColumns = (options.stepColumns ?? []).flatMap((name) => findColumn(keys, name) ?? []);
    this.loneClock = { start: 0, end: Clock.End, unsaid: Clock.Lone }[
      options.timestamp ?? dialect?.timestamp ?? 'unsaid'
    ];
    const used = [...this.stepColumns, ...Object.values(columns).flat()];
    for (const column of used) this.byCell[column.cell] ??= column;
    const texts = [...ID_ROLES, ...STATUS_ROLES, 'step', 'model', 'provider', 'kind', 'group'] as const;
    this.wanted = new Set(used.map(({ cell }) => cell));
    this.wantedAsText = new Set(texts.flatMap((role) => columns[role].map(({ cell }) => cell)));
  }
}
