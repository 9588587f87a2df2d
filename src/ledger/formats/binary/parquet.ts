import { InputError } from '../../../core/input-error.js';
import { LIMITS, MIB } from '../../limits.js';
import type { BinaryFormat } from './binary-format.js';

/** A Parquet file says at its end where its columns are, so all of it is held in memory. */
const MOST_BYTES = 2000 * MIB;
/** How many rows are turned into objects at a time. */
const BATCH_ROWS = 50_000;

/** An instant as ISO text, which keeps the digits below a millisecond that a `Date` would drop. */
const instantIn =
  (unitsPerSecond: bigint) =>
  (units: bigint): string => {
    const date = new Date(Number(units / unitsPerSecond) * 1000);
    const fraction = String(unitsPerSecond + (units % unitsPerSecond)).slice(1);
    return Number.isNaN(date.getTime()) ? '' : date.toISOString().replace('.000', `.${fraction}`);
  };

export const parquet: BinaryFormat = {
  name: 'Parquet',
  extensions: ['parquet', 'parq', 'pq'],
  // A row of text might start with the same four letters, but is not followed by a control character.
  matches: (head) => head.toString('latin1', 0, 4) === 'PAR1' && head.subarray(4, 64).some((byte) => byte < 9),
  async *read(blocks): AsyncGenerator<unknown> {
    const bytes = await whole(blocks);
    try {
      yield* rowsOf(bytes);
    } catch (error) {
      if (error instanceof InputError) throw error;
      throw new InputError('this Parquet file is damaged or cut short', 'Copy or export the file again.');
    }
  },
};

async function whole(blocks: AsyncIterable<Buffer>): Promise<ArrayBuffer> {
  const all: Buffer[] = [];
  let length = 0;
  for await (const block of blocks) {
    all.push(block);
    length += block.length;
    if (length > MOST_BYTES)
      throw new InputError(`is over Parquet's limit of ${MOST_BYTES / MIB} MiB`, 'Split it into several files.');
  }
  return new Uint8Array(Buffer.concat(all)).buffer;
}

async function* rowsOf(bytes: ArrayBuffer): AsyncGenerator<unknown> {
  const [{ parquetMetadata, parquetReadObjects }, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const parsers = {
    timestampFromMilliseconds: instantIn(1000n),
    timestampFromMicroseconds: instantIn(1_000_000n),
    timestampFromNanoseconds: instantIn(1_000_000_000n),
  };
  const metadata = parquetMetadata(bytes, { parsers });
  if (metadata.num_rows > LIMITS.rows) throw new InputError('has too many rows', 'Split it.');
  for (let rowStart = 0; rowStart < metadata.num_rows; rowStart += BATCH_ROWS) {
    const rowEnd = Math.min(rowStart + BATCH_ROWS, Number(metadata.num_rows));
    yield* await parquetReadObjects({ file: bytes, metadata, compressors, parsers, rowStart, rowEnd });
  }
}
