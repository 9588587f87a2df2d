import { DAY_MS } from '../core/duration.js';

export const MIB = 2 ** 20;

/** Each is far above real use, and there to turn a wrong or damaged file into a quick refusal. */
export const LIMITS = {
  /** One JSON line or document. A top-level array is read item by item and may be any size. */
  jsonRecordBytes: 128 * MIB,
  csvRecordBytes: 16 * MIB,
  nesting: 200,
  /** Past `freelyUnpackedBytes`, gzip data may grow by at most this factor. Real ledgers grow 5 to 40 times. */
  unpackRatio: 300,
  freelyUnpackedBytes: 128 * MIB,
  rows: 200_000_000,
  /** Distinct steps, providers, flows or `--by` values, once ids in step names are folded. */
  names: 10_000,
  /** Anything longer is an instant logged as a duration, or a wrong unit. */
  durationMs: 7 * DAY_MS,
} as const;
