import { readSync } from 'node:fs';
import { InputError } from '../../core/input-error.js';
import type { FileFormat } from '../formats/file-format.js';
import { MIB } from '../limits.js';
import type { CopyBytes } from '../scan/feed.js';
import type { SharedBufferPool } from '../table/shared-buffers.js';
import type { FilePart } from '../threads/jobs.js';

const PART_BYTES = 4 * MIB;

export function bytesOf({ format, source }: FilePart): CopyBytes {
  return (into, from) => {
    if ('bytes' in source) Buffer.prototype.copy.call(source.bytes, into, 0, from);
    else if (readSync(source.descriptor, into, 0, into.length, source.offset + from) < into.length)
      throw new InputError('became shorter while it was read', 'Read a copy of it.', { file: format.file });
  };
}

/** At least a few parts, so that the threads end together. */
export function* partsOfFile(format: FileFormat, descriptor: number, from: number, size: number): Generator<FilePart> {
  const partBytes = Math.min(PART_BYTES, Math.max(PART_BYTES / 4, Math.ceil(size / 8)));
  for (let offset = from; offset < size; offset += partBytes)
    yield { format, length: Math.min(partBytes, size - offset), source: { descriptor, offset } };
}

/** The receiver of each part releases it. */
export async function* partsOfStream(
  format: FileFormat,
  blocks: AsyncIterable<Buffer>,
  bufferPool: SharedBufferPool,
): AsyncGenerator<FilePart> {
  const open = (): { bytes: Uint8Array; inUse: Int32Array } => {
    const { inUse, space } = bufferPool.open(PART_BYTES);
    return { bytes: space(PART_BYTES), inUse };
  };
  let source = open();
  let length = 0;
  for await (const block of blocks) {
    for (let at = 0; at < block.length; ) {
      const copied = block.copy(source.bytes, length, at);
      at += copied;
      length += copied;
      if (length < PART_BYTES) continue;
      yield { format, length, source };
      [source, length] = [open(), 0];
    }
  }
  yield { format, length, source };
}
