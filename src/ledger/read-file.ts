import { displayName, openBytes, peek } from './bytes.js';
import { Feed } from './feed.js';
import { findLayout, HEAD_BYTES, type Layout, openReader } from './layout.js';
import type { RowWriter } from './row-writer.js';
import { noteColumns, skip } from './tally.js';

/** A file whose first block has been read. The rest is still to be pushed into the feed. */
export interface OpenFile {
  layout: Layout;
  feed: Feed;
}

/** Tells a file's layout from its first block, and reads that block. */
export function startFile(file: string, head: Buffer, writer: RowWriter): OpenFile {
  const layout = findLayout(head, displayName(file), writer.options);
  const { tally } = writer.chunk;
  tally.formats.add(layout.format);
  noteColumns(tally, layout.csv?.keys ?? []);
  for (const reason of layout.skippedAbove) skip(tally, reason);
  const feed = new Feed(openReader(layout, writer, true));
  feed.reader.line += layout.linesAbove;
  feed.push(head.subarray(layout.bytesAbove));
  return { layout, feed };
}

/** Reads a whole file on this thread. */
export async function readFile(file: string, writer: RowWriter): Promise<void> {
  const { head, blocks } = await peek(openBytes(file), HEAD_BYTES);
  const { feed } = startFile(file, head, writer);
  for await (const block of blocks) if (block !== head) feed.push(block);
  feed.drain(true);
}
