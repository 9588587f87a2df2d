import type { ColumnOptions } from '../../../fields/field-names.js';
import type { Notation } from '../../../scan/row.js';
import { askedNames } from '../asked-attributes.js';
import type { JsonObject } from '../dialect.js';
import { dialectOf } from '../dialects.js';
import { showsTranscript, Transcript } from './claude-code.js';
import type { EventLog } from './event-log.js';
import { openPairedEvents } from './paired-events.js';

/** How many records are enough to tell. */
export const SAMPLE_RECORDS = 2000;

/** The log that some first records show their source to be, or null if each record stands alone. */
export function eventLogOf(
  sample: readonly JsonObject[],
  options: ColumnOptions,
  notation: Notation,
  file: string,
): EventLog | null {
  if (sample.some(showsTranscript)) return new Transcript(file, askedNames(options));
  if (options.stepColumns) return null;
  return openPairedEvents(
    sample.slice(0, SAMPLE_RECORDS).filter((record) => !dialectOf(record)),
    options,
    notation,
  );
}
