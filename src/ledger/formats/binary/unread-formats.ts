// biome-ignore-all lint/suspicious/noControlCharactersInRegex: signatures are bytes
import { InputError } from '../../../core/input-error.js';
import type { BinaryFormat } from './binary-format.js';

const UNPACK = 'Unpack it, and name the files that it holds.';
/** These programs unpack a file in place only if its name has their extension, but they take any on standard input. */
const unpackWith = (program: string): string => `Unpack it, as in: ${program} -dc < FILE > NEW_FILE`;
const EXPORT = 'Export its rows as CSV, JSONL or Parquet.';

/** Binary files that people take for ledgers: their first bytes as Latin-1, what they are, and what to do. */
const SIGNATURES: [start: RegExp, what: string, fix: string][] = [
  [/^PK\x03\x04.*(xl\/|opendocument\.spreadsheet)/s, 'a spreadsheet (a zip archive)', 'Save the sheet as CSV.'],
  [/^PK(\x03\x04|\x05\x06)/, 'a zip archive', UNPACK],
  [/^\xd0\xcf\x11\xe0/, 'an Excel or other Office file', 'Save the sheet as CSV.'],
  [/^.{257}ustar[\0 ]/s, 'a tar archive', UNPACK],
  [/^7z\xbc\xaf/, 'a 7-Zip archive', UNPACK],
  [/^Rar!\x1a/, 'a RAR archive', UNPACK],
  [/^\x28\xb5\x2f\xfd/, 'compressed with zstd', unpackWith('zstd')],
  [
    /^\0...\x28\xb5\x2f\xfd/s,
    "the Collector's zstd output",
    "Remove `compression` from the Collector's file exporter.",
  ],
  [/^BZh\d1AY&SY/, 'compressed with bzip2', unpackWith('bzip2')],
  [/^\xfd7zXZ\0/, 'compressed with xz', unpackWith('xz')],
  [/^\x04\x22\x4d\x18/, 'compressed with LZ4', unpackWith('lz4')],
  [/^SQLite format 3\0/, 'an SQLite database', EXPORT],
  [/^.{8}DUCK[^\n]\0\0\0/s, 'a DuckDB database', EXPORT],
  [/^(ARROW1\0|FEA1\0|\xff{4}..\0\0)/s, 'an Arrow or Feather file', EXPORT],
  [/^Obj\x01/, 'an Avro file', EXPORT],
  [/^ORC[\0-\x08\x11]|^ORC\n[\0-\x08]/, 'an ORC file', EXPORT],
  [/^\x89HDF/, 'an HDF5 file', EXPORT],
  [/^\x93NUMPY/, 'a NumPy array', EXPORT],
  [/^\x80[\x02-\x05]/, 'a Python pickle', EXPORT],
  [/^%PDF-/, 'a PDF document', 'Name the log that it was made from.'],
  [/^(\x89PNG|\xff\xd8\xff|GIF8[79]a)/, 'an image', 'Name the log that it was made from.'],
];

const SIGNATURE_BYTES = 4096;

/** A format that only says what the file is, or undefined for a file that is none of these. */
export function unreadFormatOf(head: Buffer): BinaryFormat | undefined {
  const text = head.toString('latin1', 0, SIGNATURE_BYTES);
  const [, name, fix] = SIGNATURES.find(([start]) => start.test(text)) ?? [];
  if (!name || !fix) return undefined;
  return {
    name,
    extensions: [],
    matches: () => true,
    read(): never {
      throw new InputError(`is ${name}, which budget does not read`, fix);
    },
  };
}
