import { InputError } from '../../core/input-error.js';
import type { RowError } from '../fields/row-error.js';
import { UNSURE } from '../scan/tokens.js';
import { Feed } from '../sources/feed.js';
import type { JsonObject } from './dialects/dialect.js';
import { JsonSplitter } from './json/splitter.js';

/** Calls `onRecord` with each top-level object of any JSON file that is not a ledger. A half-written last line is passed over. */
export async function readJsonRecords(
  blocks: AsyncIterable<Buffer> | Iterable<Buffer>,
  file: string,
  onRecord: (record: JsonObject, line: number) => void,
): Promise<void> {
  class Records extends JsonSplitter {
    protected scan(): number {
      return UNSURE;
    }
    protected take(record: JsonObject): void {
      onRecord(record, this.line);
    }
    protected skip(): void {}
    protected reject({ problem }: RowError): void {
      throw new InputError(problem, 'Copy or export the file again.', { file, line: this.line });
    }
  }
  const feed = new Feed(new Records(file, true));
  for await (const block of blocks) feed.push(block);
  feed.drain(true);
}
