/** A column of the call table, or nothing where the ledger lacks it. */
export type RowColumn = Float64Array | Int32Array | Uint16Array | Uint8Array | null | undefined;

/** The rows of a run on a busy server lie within about this many rows of its first. */
const ROWS_AHEAD = 32_768;
const CACHE_LINE_BYTES = 64;
/** A pass over many runs calls `reach` at least once for this many. */
export const RUNS_A_STRETCH = 256;

/**
 * Where runs interleave, a pass over them visits the rows out of order, and the processor waits for memory at most rows.
 * Reading the next stretch of each column in order brings it into the cache in a fraction of that time.
 */
export class RowPrefetch {
  /** Kept only so that the reads are not optimised away. */
  checksum = 0;
  private fetchedRows = 0;
  private readonly columns: { bytes: Uint8Array; width: number }[] = [];

  constructor(columns: readonly RowColumn[]) {
    for (const column of columns) {
      if (!column || column.length <= ROWS_AHEAD) continue;
      const bytes = new Uint8Array(column.buffer, column.byteOffset, column.byteLength);
      this.columns.push({ bytes, width: column.BYTES_PER_ELEMENT });
    }
  }

  /** Fetches the rows that follow this one, unless half of them have been. */
  reach(row: number): void {
    if (row + ROWS_AHEAD / 2 < this.fetchedRows) return;
    const from = Math.max(row, this.fetchedRows);
    this.fetchedRows = row + ROWS_AHEAD;
    for (const { bytes, width } of this.columns) {
      this.checksum ^= touch(bytes, from * width, Math.min(bytes.length, this.fetchedRows * width));
    }
  }
}

/** For a pass over some of a ledger's runs. A small share of them needs too few of the rows to fetch them all. */
export function prefetchFor(selectedRuns: number, allRuns: number, columns: readonly RowColumn[]): RowPrefetch {
  return new RowPrefetch(4 * selectedRuns < allRuns ? [] : columns);
}

function touch(bytes: Uint8Array, from: number, to: number): number {
  let checksum = 0;
  for (let at = from; at < to; at += CACHE_LINE_BYTES) checksum ^= bytes[at];
  return checksum;
}
