import { firstMarked, zeroBytes } from '../feed.js';

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const BACKSLASH = 0x5c;
export const OPEN_LIST = 0x5b;
export const CLOSE_LIST = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const SPACE = 0x20;

/** What the functions here give, in place of an offset, for anything that is not valid JSON on one line. */
export const UNSURE = -1;

const MOST_DEPTH = 20;
const wordOf = (text: string): number => Buffer.from(text).readInt32LE();
export const NULL_WORD: number = wordOf('null');
const [TRUE_WORD, FALS_WORD] = [wordOf('true'), wordOf('fals')];

/** The next quote, backslash or control character, found four bytes at a time. */
export function nextSpecial(view: DataView, from: number): number {
  for (let at = from; ; at += 4) {
    const word = view.getInt32(at, true);
    const marks = zeroBytes(word ^ 0x22222222) | zeroBytes(word ^ 0x5c5c5c5c) | zeroBytes(word & 0xe0e0e0e0);
    if (marks !== 0) return at + firstMarked(marks);
  }
}

/** The offset after the closing quote, for a string whose text starts or goes on at `from`. */
export function skipString(bytes: Buffer, view: DataView, from: number): number {
  for (let at = nextSpecial(view, from); ; at = nextSpecial(view, at + 2)) {
    if (bytes[at] === QUOTE) return at + 1;
    if (bytes[at] !== BACKSLASH || !isEscape(bytes, at + 1)) return UNSURE;
  }
}

function isEscape(bytes: Buffer, at: number): boolean {
  const byte = bytes[at];
  if (byte === 0x75)
    return isHex(bytes[at + 1]) && isHex(bytes[at + 2]) && isHex(bytes[at + 3]) && isHex(bytes[at + 4]);
  return byte === QUOTE || byte === 0x6e || '\\/bfrt'.includes(String.fromCharCode(byte));
}

const isDigit = (byte: number): boolean => (byte - 0x30) >>> 0 <= 9;
const isHex = (byte: number): boolean => isDigit(byte) || ((byte | 0x20) - 0x61) >>> 0 <= 5;

function skipDigits(bytes: Buffer, from: number): number {
  let at = from;
  while (isDigit(bytes[at])) at++;
  return at === from ? UNSURE : at;
}

/** A whole number without a sign or a leading zero. */
export function skipWhole(bytes: Buffer, from: number): number {
  return bytes[from] === 0x30 ? from + 1 : skipDigits(bytes, from);
}

/** The fraction and exponent, if any, after a number's whole part. */
export function skipFraction(bytes: Buffer, from: number): number {
  const at = bytes[from] === 0x2e ? skipDigits(bytes, from + 1) : from;
  if (at === UNSURE || (bytes[at] | 0x20) !== 0x65) return at;
  return skipDigits(bytes, bytes[at + 1] === 0x2b || bytes[at + 1] === 0x2d ? at + 2 : at + 1);
}

export function skipWord(bytes: Buffer, view: DataView, at: number): number {
  const word = view.getInt32(at, true);
  if (word === NULL_WORD || word === TRUE_WORD) return at + 4;
  return word === FALS_WORD && bytes[at + 4] === 0x65 ? at + 5 : UNSURE;
}

function skipSpaces(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] === SPACE) at++;
  return at;
}

/** The offset after any value. */
export function skipValue(bytes: Buffer, view: DataView, from: number, depth = 0): number {
  const first = bytes[from];
  if (first === QUOTE) return skipString(bytes, view, from + 1);
  if (first === OPEN_LIST || first === OPEN_OBJECT)
    return depth < MOST_DEPTH ? skipItems(bytes, view, from, depth) : UNSURE;
  const whole = skipWhole(bytes, first === 0x2d ? from + 1 : from);
  return whole === UNSURE ? skipWord(bytes, view, from) : skipFraction(bytes, whole);
}

function skipItems(bytes: Buffer, view: DataView, from: number, depth: number): number {
  const close = bytes[from] === OPEN_LIST ? CLOSE_LIST : CLOSE_OBJECT;
  let at = skipSpaces(bytes, from + 1);
  if (bytes[at] === close) return at + 1;
  for (;;) {
    if (close === CLOSE_OBJECT) {
      at = bytes[at] === QUOTE ? skipString(bytes, view, at + 1) : UNSURE;
      if (at === UNSURE) return UNSURE;
      at = skipSpaces(bytes, at);
      if (bytes[at] !== COLON) return UNSURE;
      at = skipSpaces(bytes, at + 1);
    }
    at = skipValue(bytes, view, at, depth + 1);
    if (at === UNSURE) return UNSURE;
    at = skipSpaces(bytes, at);
    if (bytes[at] !== COMMA) return bytes[at] === close ? at + 1 : UNSURE;
    at = skipSpaces(bytes, at + 1);
  }
}
