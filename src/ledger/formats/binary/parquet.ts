import { isUtf8 } from 'node:buffer';
import { DAY_MS } from '../../../core/duration.js';
import { formatCount } from '../../../core/format.js';
import { InputError } from '../../../core/input-error.js';
import { LIMITS, MIB } from '../../limits.js';
import { decoded, type JsonObject, objectOf, objectsIn, textOf } from '../dialects/dialect.js';
import { USAGE_COLUMN } from '../dialects/facts/tokens.js';
import type { BinaryFormat } from './binary-format.js';

/** A Parquet file says at its end where its columns are, so all of it is held in memory. */
const MOST_BYTES = 2000 * MIB;

/** Some rows, column by column. */
interface RowGroup {
  rows: number;
  columns: { name: string; values: ArrayLike<unknown>; unit: string | undefined }[];
}

export const parquet: BinaryFormat = {
  name: 'Parquet',
  extensions: ['parquet', 'parq', 'pq'],
  // A row of text might start with the same four letters, but is not followed by a control character.
  matches: (head) => head.toString('latin1', 0, 4) === 'PAR1' && head.subarray(4, 64).some((byte) => byte < 9),
  async *read(blocks): AsyncGenerator<Iterable<JsonObject>> {
    for await (const group of rowGroupsOf(await allOf(blocks))) yield recordsOf(group);
  },
};

function* recordsOf({ rows, columns }: RowGroup): Generator<JsonObject> {
  const usageNames = columns.map(({ name }) => name).filter((name) => USAGE_COLUMN.test(name));
  for (let row = 0; row < rows; row++) {
    const record: JsonObject = {};
    for (const { name, values, unit } of columns)
      record[name] = unit && values[row] != null ? `${values[row]} ${unit}` : values[row];
    for (const name of usageNames) record[name] = decoded(record[name]);
    yield record;
  }
}

async function allOf(blocks: AsyncIterable<Buffer>): Promise<Buffer> {
  const all: Buffer[] = [];
  let length = 0;
  for await (const block of blocks) {
    all.push(block);
    length += block.length;
    if (length > MOST_BYTES)
      throw new InputError(`is over Parquet's limit of ${MOST_BYTES / MIB} MiB`, 'Split it into several files.');
  }
  return Buffer.concat(all, length);
}

async function* rowGroupsOf(bytes: Buffer): AsyncGenerator<RowGroup> {
  const [{ parquetScan, parquetSchema }, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const file = {
    byteLength: bytes.length,
    slice: (from: number, to?: number) => new Uint8Array(bytes.subarray(from, to)).buffer,
  };
  const parsers = {
    stringFromBytes: textOrHex,
    timestampFromMilliseconds: (units: bigint) => new Instant(units, 1000n),
    timestampFromMicroseconds: (units: bigint) => new Instant(units, 1_000_000n),
    timestampFromNanoseconds: (units: bigint) => new Instant(units, 1_000_000_000n),
  };
  try {
    const scan = await parquetScan({ file, compressors, parsers });
    const { metadata } = scan;
    if (metadata.num_rows > LIMITS.rows)
      throw new InputError(`has more rows than the limit of ${formatCount(LIMITS.rows)}`, 'Export a shorter period.');
    const noted = (name: string): string | undefined =>
      metadata.key_value_metadata?.find(({ key }) => key === name)?.value;
    const units = new Map([...pandasUnits(noted('pandas')), ...(await arrowUnits(noted('ARROW:schema')))]);
    const names = parquetSchema(metadata).children.map(({ element }) => element.name);
    for (const range of scan.ranges) {
      const columns: RowGroup['columns'] = [];
      for (const name of names)
        columns.push({ name, values: await scan.readColumn({ ...range, column: name }), unit: units.get(name) });
      yield { rows: range.rowEnd - range.rowStart, columns };
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError('this Parquet file is damaged or cut short', 'Copy or export the file again.');
  }
}

/** Parquet has no type for durations. pandas stores them as plain numbers, and notes their unit in the file's metadata. */
function pandasUnits(pandasMetadata: unknown): Map<string, string | undefined> {
  const columns = objectsIn(objectOf(pandasMetadata).columns);
  return new Map(
    columns.map(({ field_name, numpy_type }) => [
      textOf(field_name),
      /^(?:timedelta64|duration)\[(\w+)\]/.exec(textOf(numpy_type))?.[1],
    ]),
  );
}

const ARROW_UNITS = ['s', 'ms', 'us', 'ns'];

/** Polars and PyArrow note it in an Arrow schema, which is kept there as base64. */
async function arrowUnits(schema: string | undefined): Promise<[name: string, unit: string][]> {
  if (!schema) return [];
  const { tableFromIPC, Type } = await import('@uwdata/flechette');
  try {
    const { fields } = tableFromIPC(new Uint8Array(Buffer.from(schema, 'base64'))).schema;
    return fields.flatMap(({ name, type }) => (type.typeId === Type.Duration ? [[name, ARROW_UNITS[type.unit]]] : []));
  } catch {
    // A type that the library does not know yet is no reason to refuse the file's other columns.
    return [];
  }
}

const DECODER = new TextDecoder();

/** A column of bytes may hold text or ids. Decoded as text, different ids would come out the same. */
function textOrHex(bytes: Uint8Array | null): string | null {
  if (!bytes) return null;
  const text = DECODER.decode(bytes);
  return text.includes('\ufffd') && !isUtf8(bytes) ? Buffer.from(bytes).toString('hex') : text;
}

const SECONDS_A_DAY = 86_400;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));
/** Formatting a date is slow, and neighbouring rows mostly share their day. */
const lastDay = { number: Number.NaN, text: '' };

/** An instant that becomes text only when its row is read, since a whole column of such strings is slow to hold. */
class Instant {
  constructor(
    private readonly units: bigint,
    private readonly unitsPerSecond: bigint,
  ) {}

  /** ISO text, with the digits below a millisecond that a `Date` would drop. */
  toJSON(): string {
    const { units, unitsPerSecond } = this;
    const seconds = Number(units / unitsPerSecond);
    const day = Math.floor(seconds / SECONDS_A_DAY);
    if (day !== lastDay.number) lastDay.text = new Date(day * DAY_MS).toJSON()?.split('T')[0] ?? '';
    lastDay.number = day;
    const ofDay = seconds - day * SECONDS_A_DAY;
    const time = `${TWO_DIGITS[Math.floor(ofDay / 3600)]}:${TWO_DIGITS[Math.floor(ofDay / 60) % 60]}:${TWO_DIGITS[ofDay % 60]}`;
    const fraction = String(unitsPerSecond + (units % unitsPerSecond)).slice(1);
    return lastDay.text && `${lastDay.text}T${time}.${fraction}Z`;
  }
}
