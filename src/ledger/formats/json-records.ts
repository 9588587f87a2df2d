import { InputError } from '../../core/input-error.js';
import { Feed } from '../scan/feed.js';
import { JsonScanner } from '../scan/json/json-scanner.js';
import type { JsonObject } from './dialects/dialect.js';
import { jsonNotation } from './record-reader.js';

/** Calls `onRecord` with each top-level object of any JSON file that is not a ledger. A half-written last line is passed over. */
export async function readJsonRecords(
  blocks: AsyncIterable<Buffer> | Iterable<Buffer>,
  file: string,
  onRecord: (record: JsonObject, line: number) => void,
): Promise<void> {
  const scanner = new JsonScanner(
    { file, notation: jsonNotation({}), isFileStart: true },
    {
      record(record, line) {
        onRecord(record, line);
        return null;
      },
      skip() {},
      reject(problem, line) {
        throw new InputError(problem, 'Copy or export the file again.', { file, line });
      },
    },
  );
  const feed = new Feed(scanner);
  for await (const block of blocks) feed.push(block);
  feed.drain(true);
}
