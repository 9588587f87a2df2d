import { UNITS_MS } from '../core/duration.js';
import { Clock } from '../core/tables.js';
import type { Dialect } from './dialects/dialect.js';
import { type Column, type ColumnOptions, type Columns, findColumn, type Role, resolveColumns } from './field-names.js';
import { BATCH_ROWS } from './limits.js';
import type { Tally } from './tally.js';
import { STATUS_ROLES } from './values/statuses.js';

/** How the value of a role is read. */
export enum Decode {
  Text,
  /** Also the words for null: NA and None are good names for a group. */
  AnyText,
  Instant,
  Duration,
  Price,
  Status,
  Kind,
  /** The kind of a row of a trace. */
  SpanKind,
}

const DECODES = {
  latency: Decode.Duration,
  ttft: Decode.Duration,
  timeout: Decode.Duration,
  cost: Decode.Price,
  start: Decode.Instant,
  end: Decode.Instant,
  timestamp: Decode.Instant,
  firstToken: Decode.Instant,
  group: Decode.AnyText,
};

export const ID_ROLES = ['run', 'call', 'span', 'parent'] as const;
const TEXT_ROLES = [...ID_ROLES, 'flow', 'source', 'step', 'provider', 'model', 'tool'] as const;
type PickedRole = keyof typeof DECODES | (typeof TEXT_ROLES)[number];

/** The roles that one cell of a row fills, and where the rows of each start in `picks`. */
export const PICKED_ROLES = [...Object.keys(DECODES), ...TEXT_ROLES] as PickedRole[];
export const SLOTS = Object.fromEntries(PICKED_ROLES.map((role, i) => [role, i * BATCH_ROWS])) as Record<
  PickedRole,
  number
>;

/** A column that can fill a role. */
export interface PickedColumn {
  role: Role;
  cell: number;
  /** -1 for a status or a kind, of which every column is read. */
  slot: number;
  decode: Decode;
  /** Of its name, or for a duration else of `--unit`; 0 without one. */
  unitMs: number;
}

/** What the fields of one header or key set mean. Every reader's rows are written through a binding. */
export class Binding {
  readonly columns: Columns;
  /** The cells that are read at all, and those that are read as text. */
  readonly wanted: Set<number>;
  readonly wantedAsText: Set<number>;
  readonly byCell: Column[] = [];
  readonly stepColumns: Column[];
  readonly width: number;
  /** Each role's best first. */
  readonly picked: PickedColumn[];
  readonly statusRoles: typeof STATUS_ROLES;
  /** What a lone timestamp is known to be. */
  readonly loneClock: number;
  /** What a report says of these columns: if none of their rows was used, and if one was. */
  sighting: Tally | null = null;
  description: Tally | null = null;
  /** The tally that has been given the description. */
  describedIn: Tally | null = null;
  /** The cells that may hold further rows, once a row has had a list. */
  listCells: number[] | null = null;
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
    this.width = keys.length;
    const picked = (role: Role, slot: number, decode: Decode): PickedColumn[] => {
      const otherwiseMs = (decode === Decode.Duration && UNITS_MS.get(options.unit ?? '')) || 0;
      return columns[role].map(({ cell, unitMs }) => ({ role, cell, slot, decode, unitMs: unitMs || otherwiseMs }));
    };
    this.picked = [
      ...PICKED_ROLES.flatMap((role) =>
        picked(role, SLOTS[role], DECODES[role as keyof typeof DECODES] ?? Decode.Text),
      ),
      ...STATUS_ROLES.flatMap((role) => picked(role, -1, Decode.Status)),
      ...picked('kind', -1, dialect?.rows ? Decode.SpanKind : Decode.Kind),
    ];
    this.statusRoles = STATUS_ROLES.filter(isThere);
    this.stepColumns = (options.stepColumns ?? []).flatMap((name) => findColumn(keys, name) ?? []);
    this.loneClock = { start: 0, end: Clock.End, unsaid: Clock.Lone }[
      options.timestamp ?? dialect?.timestamp ?? 'unsaid'
    ];
    const used = [...this.stepColumns, ...Object.values(columns).flat()];
    for (const column of used) this.byCell[column.cell] ??= column;
    const texts = [...TEXT_ROLES, ...STATUS_ROLES, 'kind', 'group'] as const;
    this.wanted = new Set(used.map(({ cell }) => cell));
    this.wantedAsText = new Set(texts.flatMap((role) => columns[role].map(({ cell }) => cell)));
  }
}
