import { NamePool } from '../../scan/name-pool.js';
import type { Row } from '../../scan/row.js';

export const UNKNOWN_WORD = -1;

const MOST_REMEMBERED = 4096;

/** A word without its case and separators, so that `Timed Out` and `timed_out` are one. */
export function plainWord(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** A lookup from a table of meanings and the words, apart by spaces, that have them. */
export function vocabulary(entries: [meaning: number, words: string][]): ReadonlyMap<string, number> {
  return new Map(entries.flatMap(([meaning, words]) => words.split(/\s+/).map((word) => [word, meaning] as const)));
}

/** Works out what each distinct word means once, and afterwards knows it by its bytes. */
export class WordReader {
  private readonly pool: NamePool;
  private readonly meanings = new Int32Array(MOST_REMEMBERED);

  constructor(
    private readonly meaningOf: (text: string) => number,
    /** What a cell without a value means. */
    blank = 0,
    takesNullWords = false,
  ) {
    this.pool = new NamePool(takesNullWords);
    this.meanings[0] = blank;
  }

  read(row: Row, cell: number): number {
    const knownWords = this.pool.size;
    const code = row.labelCode(cell, this.pool);
    return code < knownWords ? this.meanings[code] : this.learn(code, row.text(cell));
  }

  private learn(code: number, text: string): number {
    this.meanings[code] = this.meaningOf(text);
    if (this.pool.size === MOST_REMEMBERED) this.pool.clear();
    return this.meanings[code];
  }
}
