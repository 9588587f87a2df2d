import {
  type CallTable,
  Kind,
  NUMBER_COLUMNS,
  type NumberColumnName,
  recode,
  TEXT_COLUMNS,
  type TextColumn,
  type TextColumnName,
} from '../../core/call-table.js';
import { FIELDS, type Field, fieldsWithColumn } from '../../core/fields.js';
import { formatCount, listed } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { LIMITS } from '../limits.js';
import type { Chunk } from './chunk.js';
import { foldIds, joinSpellings, rename, withoutUnnamedRuns } from './labels.js';
import { type ReadLog, rowsIn } from './read-log.js';

const LABELS = fieldsWithColumn('label');

/** The finished table of all that was read. */
export function toCallTable(chunk: Chunk, files: CallTable['files'], log: ReadLog): CallTable {
  const { count } = chunk;
  const names = files.map(({ name }) => name);
  if (count === 0)
    throw new InputError(
      `there is no call in ${listed(names)}`,
      'Check that the agent wrote them: each row needs a latency_ms.',
    );
  const numbers = {} as Record<NumberColumnName, Float64Array | null>;
  for (const name of NUMBER_COLUMNS) {
    const column = chunk.numbers[name];
    numbers[name] = column.isUsed ? column.upTo(count) : null;
  }
  const texts = {} as Record<TextColumnName, TextColumn | null>;
  for (const name of TEXT_COLUMNS) {
    const column = chunk.texts[name];
    texts[name] = column.pool.size > 1 ? { codes: column.fit().subarray(0, count), names: column.pool } : null;
  }
  if (texts.parent) texts.parent = inSpanCodes(texts.parent, chunk);
  const kind = chunk.kind.subarray(0, count);
  const frameName = frameNamesOf(chunk, kind, texts.span !== null);
  const { step, foldedSteps } = foldIds(
    withoutFrameNames(chunk.texts.step.fit().subarray(0, count), chunk.texts.step.pool, kind),
  );
  texts.step = step;
  for (const field of LABELS) {
    const name = FIELDS[field].column as TextColumnName;
    const column = texts[name];
    if (column) texts[name] = checkedLabels(column, field);
  }
  return {
    ...numbers,
    ...texts,
    count,
    step: texts.step,
    frameName,
    kind,
    status: chunk.status.subarray(0, count),
    clock: chunk.clock.subarray(0, count),
    marks: chunk.marks.subarray(0, count),
    anyMarks: chunk.anyMarks,
    latencyMs: chunk.latencyMs.subarray(0, count),
    line: chunk.line.subarray(0, count),
    files,
    foldedSteps,
    input: {
      files: names,
      rows: rowsIn(log),
      used: log.used,
      skipped: log.skipped,
      formats: [...log.formats],
      fields: [...log.fields.values()],
      notes: [],
    },
  };
}

function inSpanCodes({ codes }: TextColumn, { texts: { span, parent } }: Chunk): TextColumn {
  recode(codes, span.pool.internAll(parent.pool.pack()), codes);
  return { codes, names: span.pool };
}

function frameNamesOf({ texts: { step } }: Chunk, kind: Uint8Array, hasSpans: boolean): TextColumn | null {
  if (!hasSpans && !kind.includes(Kind.Agent) && !kind.includes(Kind.Human)) return null;
  return foldIds({ codes: step.fit().slice(0, kind.length), names: step.pool }).step;
}

/** The names of run records and HTTP spans are no steps, and often carry ids. */
function withoutFrameNames(codes: Int32Array, names: TextColumn['names'], kind: Uint8Array): TextColumn {
  // So few names are never folded, and need no pass over the rows.
  if (names.size < 10) return { codes, names };
  const isStep = new Uint8Array(names.size);
  for (let row = 0; row < codes.length; row++) if (kind[row] <= Kind.Queue) isStep[codes[row]] = 1;
  return rename({ codes, names }, (code) => (isStep[code] ? names.nameOf(code) : ''));
}

function checkedLabels(column: TextColumn, name: Field): TextColumn {
  if (column.names.size - 1 > LIMITS.names) {
    const problem = `the ledger has ${formatCount(column.names.size - 1)} distinct ${name === 'group' ? 'values of --by' : `${name}s`}; the limit is ${formatCount(LIMITS.names)}`;
    throw new InputError(
      problem,
      `Use a column with few values: ${name === 'group' ? '--by COLUMN' : `--field ${name}=COLUMN`}.`,
    );
  }
  return joinSpellings(withoutUnnamedRuns(column));
}
