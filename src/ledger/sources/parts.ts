import { readSync } from 'node:fs';
import { InputError } from '../../core/input-error.js';
import type { Layout } from '../formats/layout.js';
import { MIB } from '../limits.js';
import type { Part } from '../threads/jobs.js';
import type { Parcels } from '../threads/parcels.js';
import type { CopyBytes } from './feed.js';

const PART_BYTES = 4 * MIB;

export function bytesOf({ layout, source }: Part): CopyBytes {
  return (into, from) => {
    if ('bytes' in source) Buffer.prototype.copy.call(source.bytes, into, 0, from);
    else if (readSync(source.descriptor, into, 0, into.length, source.offset + from) < into.length)
      throw new InputError('became shorter while it was read', 'Read a copy of it.', { file: layout.file });
  };
}

/** At least a few parts, so that the threads end together. */
export function* partsOfFile(layout: Layout, descriptor: number, from: number, size: number): Generator<Part> {
  const partBytes = Math.min(PART_BYTES, Math.max(PART_BYTES / 4, Math.ceil(size / 8)));
  for (let offset = from; offset < size; offset += partBytes)
    yield { layout, length: Math.min(partBytes, size - offset), source: { descriptor, offset } };
}

/** The receiver of each part releases it. */
export async function* partsOfStream(
  layout: Layout,
  blocks: AsyncIterable<Buffer>,
  parcels: Parcels,
): AsyncGenerator<Part> {
  const open = (): { bytes: Uint8Array; receipt: Int32Array } => {
    const { receipt, space } = parcels.open(PART_BYTES);
    return { bytes: space(PART_BYTES), receipt };
  };
  let source = open();
  let length = 0;
  for await (const block of blocks) {
    for (let at = 0; at < block.length; ) {
      const copied = block.copy(source.bytes, length, at);
      at += copied;
      length += copied;
      if (length < PART_BYTES) continue;
      yield { layout, length, source };
      [source, length] = [open(), 0];
    }
  }
  yield { layout, length, source };
}
