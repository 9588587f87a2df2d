import { InputError } from '../../core/input-error.js';
import { TableWriter } from '../fields/table-writer.js';
import { Feed } from '../scan/feed.js';
import type { JsonObject } from './dialects/dialect.js';
import { TRANSCRIPT_KEY } from './dialects/events/claude-code.js';
import { PHASE_KEY, PHASE_KEYS } from './dialects/events/event-reader.js';
import { START_WORD } from './dialects/events/event-words.js';
import { type FileFormat, HEAD_BYTES, openReader } from './file-format.js';

const JSON_START = new RegExp(`"(?:${PHASE_KEYS})":\\s*"(?:B"|[^"]{0,60}?(?:${START_WORD}))`, 'i');
const CSV_START = new RegExp(START_WORD, 'i');

/** The first records of a file that may be a log of events. A look at the text spares other files the parsing. */
export function sampleOfEvents(head: Buffer, format: FileFormat, { options }: TableWriter): JsonObject[] {
  const rows = head.subarray(format.bytesAbove, HEAD_BYTES);
  const text = rows.toString('latin1');
  if (!format.csv && text.includes(`"${TRANSCRIPT_KEY}":`)) return [{ [TRANSCRIPT_KEY]: null }];
  const { csv } = format;
  if (!(csv ? csv.keys.some((key) => PHASE_KEY.test(key)) && CSV_START.test(text) : JSON_START.test(text))) return [];
  const sample: JsonObject[] = [];
  const feed = new Feed(openReader(format, new TableWriter(options), true, (record) => sample.push(record)));
  try {
    feed.push(rows);
    feed.drain(head.length < HEAD_BYTES);
  } catch (error) {
    // The real reading meets the same fault, and reports it.
    if (!(error instanceof InputError)) throw error;
  }
  return sample;
}
