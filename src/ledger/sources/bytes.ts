import { createReadStream, readFileSync } from 'node:fs';
import { aboutFile, InputError } from '../../core/input-error.js';
import { LIMITS, MIB } from '../limits.js';
import { STDIN, statsOf } from './files.js';

/** Setting up a stream takes longer than reading a file of this size. */
const UNSTREAMED_BYTES = 2 * MIB;

export const isGzip = (head: Buffer): boolean => head[0] === 0x1f && head[1] === 0x8b;

export const displayName = (file: string): string => (file === STDIN ? 'stdin' : file);

/** The content of a file or of standard input, unpacked if it is gzip. `onRead` is told of bytes as stored. */
export async function* openBytes(file: string, onRead?: (bytes: number) => void): AsyncGenerator<Buffer> {
  let storedBytes = 0;
  async function* stored(): AsyncGenerator<Buffer> {
    for await (const block of blocksOf(file)) {
      storedBytes += block.length;
      onRead?.(block.length);
      yield block;
    }
  }
  try {
    const { head, blocks } = await peek(stored(), 2);
    if (!isGzip(head)) return yield* blocks;
    const [{ createGunzip }, { pipeline }] = await Promise.all([import('node:zlib'), import('node:stream')]);
    let unpackedBytes = 0;
    // An error anywhere in the pipeline also ends the iteration below, so its callback has nothing to do.
    for await (const block of pipeline(blocks, createGunzip({ chunkSize: 2 * MIB }), () => {})) {
      unpackedBytes += block.length;
      if (unpackedBytes > Math.max(LIMITS.freelyUnpackedBytes, storedBytes * LIMITS.unpackRatio)) {
        const problem = `unpacks to over ${LIMITS.unpackRatio} times its size, which is the limit`;
        throw new InputError(problem, 'If it is a real ledger, unpack it first.', { file: displayName(file) });
      }
      yield block;
    }
  } catch (error) {
    throw aboutFile(error, displayName(file));
  }
}

function blocksOf(file: string): AsyncIterable<Buffer> | Buffer[] {
  const stats = statsOf(file);
  if (file === STDIN)
    return stats.isFile() ? createReadStream('', { fd: 0, autoClose: false, highWaterMark: MIB }) : process.stdin;
  return stats.isFile() && stats.size <= UNSTREAMED_BYTES
    ? [readFileSync(file)]
    : createReadStream(file, { highWaterMark: MIB });
}

/** The first `bytes` or more of a stream, and the stream again from its start. */
export async function peek(
  source: AsyncGenerator<Buffer>,
  bytes: number,
): Promise<{ head: Buffer; blocks: AsyncGenerator<Buffer> }> {
  const first: Buffer[] = [];
  for (let size = 0; size < bytes; ) {
    const { done, value } = await source.next();
    if (done) break;
    first.push(value);
    size += value.length;
  }
  const head = first.length === 1 ? first[0] : Buffer.concat(first);
  async function* blocks(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* source;
    } finally {
      await source.return(undefined);
    }
  }
  return { head, blocks: blocks() };
}
