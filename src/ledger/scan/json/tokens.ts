import { Ascii, isDigit } from '../ascii.js';
import { cells } from '../cells.js';
import { firstMarked } from '../memory.js';

/** What the functions here give, in place of an offset, for anything that is not valid JSON. */
export const UNSURE = -1;

const MOST_DEPTH = 20;
const wordOf = (text: string): number => Buffer.from(text).readInt32LE();
export const NULL_WORD: number = wordOf('null');
const [TRUE_WORD, FALS_WORD] = [wordOf('true'), wordOf('fals')];

const IS_ESCAPE = new Uint8Array(256);
for (const byte of Buffer.from('"\\/bfnrt')) IS_ESCAPE[byte] = 1;

/** The next quote, backslash or control character, found four bytes at a time. */
export function nextSpecial(from: number): number {
  for (let at = from; ; at += 4) {
    const word = cells.view.getInt32(at, true);
    // Flipping one bit makes the quote the next code above the control characters, so one test finds them all.
    const marks = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (marks !== 0) return at + firstMarked(marks);
  }
}

/** The offset after the closing quote, for a string whose text starts or goes on at `from`. */
export function skipString(from: number): number {
  for (let at = nextSpecial(from); ; at = nextSpecial(at + 2)) {
    if (cells.bytes[at] === Ascii.Quote) return at + 1;
    if (cells.bytes[at] !== Ascii.Backslash || !isEscape(at + 1)) return UNSURE;
  }
}

function isEscape(at: number): boolean {
  const byte = cells.bytes[at];
  if (byte === Ascii.LowerU)
    return (
      isHex(cells.bytes[at + 1]) &&
      isHex(cells.bytes[at + 2]) &&
      isHex(cells.bytes[at + 3]) &&
      isHex(cells.bytes[at + 4])
    );
  return IS_ESCAPE[byte] === 1;
}

const isHex = (byte: number): boolean => isDigit(byte) || ((byte | 0x20) - 0x61) >>> 0 <= 5;

function skipDigits(from: number): number {
  let at = from;
  while (isDigit(cells.bytes[at])) at++;
  return at === from ? UNSURE : at;
}

/** A whole number without a sign or a leading zero. */
export function skipWhole(from: number): number {
  return cells.bytes[from] === Ascii.Zero ? from + 1 : skipDigits(from);
}

/** The fraction and exponent, if any, after a number's whole part. */
export function skipFraction(from: number): number {
  const at = cells.bytes[from] === Ascii.Point ? skipDigits(from + 1) : from;
  if (at === UNSURE || (cells.bytes[at] | 0x20) !== Ascii.LowerE) return at;
  return skipDigits(cells.bytes[at + 1] === Ascii.Plus || cells.bytes[at + 1] === Ascii.Dash ? at + 2 : at + 1);
}

function skipWord(at: number): number {
  const word = cells.view.getInt32(at, true);
  if (word === NULL_WORD || word === TRUE_WORD) return at + 4;
  return word === FALS_WORD && cells.bytes[at + 4] === Ascii.LowerE ? at + 5 : UNSURE;
}

export function skipSpaces(from: number): number {
  if (cells.bytes[from] > Ascii.Space) return from;
  let at = from;
  while (cells.bytes[at] === Ascii.Space) at++;
  return cells.bytes[at] > Ascii.Space ? at : skipLineBreaks(at);
}

/** Counts the times that skipping has passed the end of a line, which spares most records a count of their lines. */
export const skipped = { lineBreaks: 0 };

function skipLineBreaks(from: number): number {
  const { bytes, end } = cells;
  let at = from;
  while (
    at < end &&
    (bytes[at] === Ascii.Space || bytes[at] === Ascii.LineFeed || bytes[at] === Ascii.Return || bytes[at] === Ascii.Tab)
  )
    at++;
  skipped.lineBreaks++;
  return at;
}

/** The offset after any value. */
export function skipValue(from: number, depth = 0): number {
  const first = cells.bytes[from];
  if (first === Ascii.Quote) return skipString(from + 1);
  if (first === Ascii.OpenList || first === Ascii.OpenObject)
    return depth < MOST_DEPTH ? skipItems(from, depth) : UNSURE;
  const whole = skipWhole(first === Ascii.Dash ? from + 1 : from);
  return whole === UNSURE ? skipWord(from) : skipFraction(whole);
}

function skipItems(from: number, depth: number): number {
  const close = cells.bytes[from] === Ascii.OpenList ? Ascii.CloseList : Ascii.CloseObject;
  let at = skipSpaces(from + 1);
  if (cells.bytes[at] === close) return at + 1;
  for (;;) {
    if (close === Ascii.CloseObject) {
      at = cells.bytes[at] === Ascii.Quote ? skipString(at + 1) : UNSURE;
      if (at === UNSURE) return UNSURE;
      at = skipSpaces(at);
      if (cells.bytes[at] !== Ascii.Colon) return UNSURE;
      at = skipSpaces(at + 1);
    }
    at = skipValue(at, depth + 1);
    if (at === UNSURE) return UNSURE;
    at = skipSpaces(at);
    if (cells.bytes[at] !== Ascii.Comma) return cells.bytes[at] === close ? at + 1 : UNSURE;
    at = skipSpaces(at + 1);
  }
}
