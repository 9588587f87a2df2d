/** A file format that is not text. Its records are read like those of a JSON file, so they may be rows or spans. */
export interface BinaryFormat {
  name: string;
  /** The endings by which its files are picked from a folder. */
  extensions: readonly string[];
  /** Goes by the first bytes of the file, after any gzip has been unpacked. */
  matches(head: Buffer): boolean;
  /**
   * Takes all of those bytes, from the first, and gives the records in batches, since waiting for each would be slow. It
   * may throw an `InputError`, which is given the file's name.
   */
  read(blocks: AsyncIterable<Buffer>): AsyncIterable<Iterable<unknown>>;
}
