import type { BinaryFormat } from './binary-format.js';
import { otlpProtobuf } from './otlp-protobuf.js';
import { parquet } from './parquet.js';
import { unreadFormatOf } from './unread-formats.js';

/** Each loads its library only once a file needs it. */
export const BINARY_FORMATS: readonly BinaryFormat[] = [otlpProtobuf, parquet];

export function binaryFormatOf(head: Buffer): BinaryFormat | undefined {
  return BINARY_FORMATS.find((format) => format.matches(head)) ?? unreadFormatOf(head);
}
