import { type CallTable, recode, type TextColumn } from '../../core/call-table.js';
import { FIELDS, fieldsWithColumn, type TextColumnName } from '../../core/fields.js';
import { NamePool } from '../scan/name-pool.js';
import type { Chunk } from './chunk.js';
import { withoutFreeText } from './free-text.js';

/** The id that is made up for a run without one starts so. It depends on the thread, so no report may show it. */
export const UNNAMED_RUN = '(unnamed run) ';

/**
 * What may be an id in a step's name, surest first. A class is folded only once `fewest` names fall into it, so
 * that a handful of models named by version or date stay apart.
 */
const ID_PATTERNS = [
  {
    fewest: 10,
    pattern:
      /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?<![a-z\d])(?=[a-z]*\d)([\da-f]{8,}|[a-z\d]{16,})(?![a-z\d])|\d{4,}/gi,
  },
  { fewest: 100, pattern: /\d+/g },
  { fewest: 100, pattern: /(?<![a-z\d])[a-z]*(\d|\{id\})([a-z\d]|\{id\})*/gi },
  { fewest: 100, pattern: /(?<=[ :/(=?]).+/gs },
  { fewest: 1000, pattern: /(?<=[-_.])[^-_.]+$/g },
];

/** Gives each code a new name, in place. Codes that get the same name become one. */
export function rename(
  { codes, names }: TextColumn,
  newName: (code: number) => string,
): TextColumn & { names: NamePool } {
  const pool = new NamePool();
  const newCodes = Int32Array.from({ length: names.size }, (_, code) => pool.internText(newName(code)));
  if (newCodes.some((newCode, code) => newCode !== code)) recode(codes, newCodes, codes);
  return { codes, names: pool };
}

/** Takes prompts, keys and the queries of addresses out of all that a report may show. */
export function removeFreeText({ texts, count }: Chunk): void {
  for (const field of fieldsWithColumn('label')) {
    const column = texts[FIELDS[field].column as TextColumnName];
    const { pool } = column;
    if (pool.size === 1) continue;
    const codes = column.fit().subarray(0, count);
    column.pool = rename({ codes, names: pool }, (code) => withoutFreeText(pool.nameOf(code))).names;
  }
}

/** Few ids are ever shown, so they lose their free text only then. */
export function showableIds({ codes, names }: TextColumn): TextColumn {
  return { codes, names: { size: names.size, nameOf: (code) => withoutFreeText(names.nameOf(code)) } };
}

export function withoutUnnamedRuns(column: TextColumn): TextColumn {
  const { names } = column;
  return rename(column, (code) => (names.nameOf(code).startsWith(UNNAMED_RUN) ? '' : names.nameOf(code)));
}

/** Names that differ only in letter case, a final period or how Unicode stores them become the spelling that most rows have. */
export function joinSpellings(column: TextColumn): TextColumn {
  const spellings = Array.from({ length: column.names.size }, (_, code) => column.names.nameOf(code).normalize());
  const keys = spellings.map((name) =>
    name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/(?<=\p{L})\.$/u, ''),
  );
  const rows = new Int32Array(keys.length);
  if (new Set(keys).size < keys.length) for (const code of column.codes) rows[code]++;
  const codes = [...keys.keys()].sort((a, b) => rows[a] - rows[b] || (spellings[a] < spellings[b] ? -1 : 1));
  const commonest = new Map(codes.map((code) => [keys[code], spellings[code]]));
  return rename(column, (code) => commonest.get(keys[code]) ?? '');
}

/** Folds `get_order_100231` and its like into `get_order_{id}`. */
export function foldIds(column: TextColumn): Pick<CallTable, 'step' | 'foldedSteps'> {
  let step = column;
  const folded = new Map<string, number>();
  for (const { fewest, pattern } of ID_PATTERNS) {
    const { names } = step;
    if (names.size <= fewest) continue;
    const classes = new NamePool();
    const classOf = Int32Array.from({ length: names.size }, (_, code) =>
      classes.internText(names.nameOf(code).replace(pattern, '{id}')),
    );
    const members = new Int32Array(classes.size);
    for (const classCode of classOf) members[classCode]++;
    if (!members.some((count) => count >= fewest)) continue;
    step = rename(step, (code) => {
      const name = names.nameOf(code);
      if (members[classOf[code]] < fewest) return name;
      const className = classes.nameOf(classOf[code]);
      if (className !== name) {
        folded.set(className, (folded.get(className) ?? 0) + (folded.get(name) ?? 1));
        folded.delete(name);
      }
      return className;
    });
  }
  return { step, foldedSteps: [...folded].map(([name, names]) => ({ name, names })) };
}
