import { InputError } from '../../../core/input-error.js';
import { tryParse } from '../../../core/json.js';
import type { SkipReason } from '../../../core/reports/common.js';
import { LIMITS } from '../../limits.js';
import { Ascii } from '../ascii.js';
import { cells, type Notation } from '../cells.js';
import { type BlockReader, countLines } from '../feed.js';
import { type CellUses, currentRow, type Row } from '../row.js';
import type { Picker } from './picker.js';
import type { Outline, ShapeScanner } from './shapes.js';
import { nextSpecial, skipped, UNSURE } from './tokens.js';

type ParsedRecord = Record<string, unknown>;

const UNFINISHED = -2;
const BROKEN = -3;

export interface JsonFile {
  file: string;
  notation: Notation;
  /** Text above a file's first record is a title; further down it is damage. */
  isFileStart: boolean;
  /** A log in which records follow other text on their line, and other lines are other events. */
  isPrefixed?: boolean;
}

/** What becomes of the things that a JSON file holds. */
export interface JsonHandler<Binding extends CellUses> {
  /** Takes a record that was parsed. It may give an outline by which the next of its shape is scanned instead. */
  record(record: ParsedRecord, line: number): Outline<Binding> | null;
  /** Takes a record that was scanned in place. */
  scanned?: { shapes: ShapeScanner<Binding>; write(row: Row, bindings: Binding[], line: number): void };
  /** Takes a record of the dialect that the handler expects next. */
  picked?: { picker: Picker; write(record: ParsedRecord, line: number): void };
  skip(reason: SkipReason): void;
  reject(problem: string, line: number, fix?: string): void;
}

/** Cuts JSON into its top-level objects, whether they stand one a line, back to back over many lines, or in a list. */
export class JsonScanner<Binding extends CellUses> implements BlockReader {
  readonly file: string;
  readonly notation: Notation;
  readonly mostRecordBytes: number = LIMITS.jsonRecordBytes;
  line = 1;
  private readonly isPrefixed: boolean;
  private isAboveRecords: boolean;
  private isLineBlank = true;
  private isInList = false;
  /** The spaces that the bytes before this block ended in. */
  private spacesBefore = 0;

  constructor(
    { file, notation, isFileStart, isPrefixed = false }: JsonFile,
    private readonly handler: JsonHandler<Binding>,
  ) {
    this.file = file;
    this.notation = notation;
    this.isAboveRecords = isFileStart;
    this.isPrefixed = isPrefixed;
  }

  read(end: number, isLast: boolean): number {
    const { bytes } = cells;
    let at = 0;
    while (at < end) {
      const byte = bytes[at];
      if (byte === Ascii.LineFeed) {
        if (this.isLineBlank) this.handler.skip('blank');
        this.isLineBlank = true;
        this.line++;
        at++;
      } else if (byte <= Ascii.Space) at++;
      else {
        let next = byte === Ascii.OpenObject ? this.scan(at, end) : UNSURE;
        if (next === UNSURE && byte === Ascii.OpenObject) next = this.pick(at, end);
        if (next === UNSURE) next = this.parse(bytes, at, end, isLast);
        if (next === UNFINISHED) break;
        this.isLineBlank = false;
        at = next;
      }
    }
    this.spacesBefore = this.indentAt(bytes, at);
    return at;
  }

  /** Takes the record at `at` without parsing it, and gives the offset after it; `UNSURE` if its shape is not known. */
  private scan(at: number, end: number): number {
    const { scanned } = this.handler;
    // A file's first record is always parsed: that is where its title ends.
    if (scanned === undefined || this.isAboveRecords) return UNSURE;
    const { lineBreaks } = skipped;
    const shape = scanned.shapes.scan(at, end);
    if (shape === null) return UNSURE;
    const to = scanned.shapes.end;
    scanned.write(currentRow, shape.rows, this.line);
    if (shape.hasLineBreaks || skipped.lineBreaks !== lineBreaks) this.line += countLines(cells.bytes, at, to);
    return to;
  }

  /** The same for a record of a dialect, of which only some parts are built. */
  private pick(at: number, end: number): number {
    const { picked } = this.handler;
    const record = picked?.picker.pick(at, end);
    if (!picked || !record) return UNSURE;
    const to = picked.picker.end;
    this.isAboveRecords = false;
    picked.write(record, this.line);
    if (picked.picker.hasLineBreaks) this.line += countLines(cells.bytes, at, to);
    return to;
  }

  private take(record: ParsedRecord, from: number, to: number): void {
    const outline = this.handler.record(record, this.line);
    const shapes = this.handler.scanned?.shapes;
    // A shape that is known with its attempts as one value has yet to be learned with the values inside.
    if (outline && shapes && (!shapes.wasKnown || outline.attempts)) shapes.learn(from, to, outline);
  }

  private parse(bytes: Buffer, from: number, end: number, isLast: boolean): number {
    const byte = bytes[from];
    this.isInList ||= byte === Ascii.OpenList;
    if (byte === Ascii.Comma || byte === Ascii.OpenList || byte === Ascii.CloseList) return from + 1;
    if (byte !== Ascii.OpenObject) return this.passText(bytes, from, end, isLast);
    const to = this.endOfObject(bytes, from, end);
    if (to === UNFINISHED && !isLast) return UNFINISHED;
    const record = to < 0 ? null : parseRecord(bytes.toString('utf8', from, to));
    const next = to < 0 ? this.nextRecord(bytes, from, end) : to;
    if (to === BROKEN && next === end && !isLast) return UNFINISHED;
    this.isAboveRecords = false;
    if (record) this.take(record, from, to);
    else if (to < 0 && next === end && bytes.subarray(from, end).toString().trim().indexOf('\n') < 0)
      this.handler.skip('half-written');
    else if (to < 0)
      this.handler.reject('the JSON that starts here is cut short', this.line, 'Copy or export it again.');
    // The text is not shown, because it may hold a prompt.
    else this.handler.reject('the record that starts here is not valid JSON', this.line);
    this.line += countLines(bytes, from, next);
    return next;
  }

  private passText(bytes: Buffer, from: number, end: number, isLast: boolean): number {
    const lineEnd = bytes.indexOf(Ascii.LineFeed, from);
    if (lineEnd >= end && !isLast) return UNFINISHED;
    const start = bytes.toString('utf8', from, Math.min(from + 3, lineEnd));
    if (start === '\ufeff') return from + 3;
    const brace = this.isPrefixed ? bytes.subarray(from, lineEnd).indexOf('{"') : -1;
    if (brace >= 0) return from + brace;
    if (this.isPrefixed) this.handler.skip('no-latency');
    else if (this.isAboveRecords || /^(#|\/\/|```)/.test(start)) this.handler.skip('title');
    else this.handler.reject('this line is not a JSON object', this.line);
    return Math.min(lineEnd, end);
  }

  /** The offset after the brace that closes the object at `from`. */
  private endOfObject(bytes: Buffer, from: number, end: number): number {
    let depth = 0;
    let previous = Ascii.Colon;
    for (let at = from; at < end; at++) {
      const byte = bytes[at];
      if (byte <= Ascii.Space) continue;
      if (byte === Ascii.Quote) {
        at = nextSpecial(at + 1);
        while (bytes[at] !== Ascii.Quote) {
          if (bytes[at] === Ascii.LineFeed) return at < end ? BROKEN : UNFINISHED;
          at = nextSpecial(at + (bytes[at] === Ascii.Backslash && bytes[at + 1] !== Ascii.LineFeed ? 2 : 1));
        }
      } else if (byte === Ascii.OpenObject || byte === Ascii.OpenList) {
        // No value can start here, so this is the next record and ours was cut.
        if (previous !== Ascii.Colon && previous !== Ascii.Comma && previous !== Ascii.OpenList) return BROKEN;
        if (++depth > LIMITS.nesting) throw this.tooDeep();
      } else if ((byte === Ascii.CloseObject || byte === Ascii.CloseList) && --depth === 0) return at + 1;
      previous = byte;
    }
    return UNFINISHED;
  }

  /** After damage: where the next record seems to start, or else `end`. It has the same indent, or in a list on one line the same first key. */
  private nextRecord(bytes: Buffer, from: number, end: number): number {
    const rest = bytes.subarray(from, end);
    const lineEnd = rest.indexOf(Ascii.LineFeed);
    const line = lineEnd < 0 ? rest : rest.subarray(0, lineEnd);
    const isLongLine = this.isInList && (lineEnd < 0 || lineEnd === rest.length - 1);
    const [opening] = (isLongLine && /^\{ ?"[^"]*"/.exec(line.toString('latin1', 0, 200))) || [];
    const inLine = opening ? line.indexOf(opening, 1, 'latin1') : -1;
    const at = inLine >= 0 ? inLine : rest.indexOf(`\n${' '.repeat(this.indentAt(bytes, from))}{`);
    return at < 0 ? end : from + at;
  }

  private indentAt(bytes: Buffer, at: number): number {
    let spaces = 0;
    while (spaces < at && bytes[at - spaces - 1] === Ascii.Space) spaces++;
    return spaces + this.spacesBefore * Number(spaces === at);
  }

  private tooDeep(): InputError {
    const problem = `the JSON nests deeper than the limit of ${LIMITS.nesting} levels`;
    return new InputError(problem, 'Leave the deep field out of the ledger.', { file: this.file, line: this.line });
  }
}

const LONG_INTEGER = /(?<!\\)("\s*:\s*)(-?[1-9]\d{15,})(?=\s*[,}])/g;
const PYTHON_NUMBER = /(?<!\\)("\s*:\s*)(NaN|-?Infinity)(?=\s*[,}])/g;

/** Integers that a double cannot hold, such as ids and nanoseconds, and Python's NaN become strings. Null if invalid. */
function parseRecord(text: string): ParsedRecord | null {
  const quoted = /[-:\s]\d{16}/.test(text) ? text.replace(LONG_INTEGER, '$1"$2"') : text;
  const record = tryParse(quoted) ?? tryParse(quoted.replace(PYTHON_NUMBER, '$1"$2"')) ?? tryParse(text);
  return (record ?? null) as ParsedRecord | null;
}
