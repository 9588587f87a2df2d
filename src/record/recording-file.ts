import { closeSync, fstatSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { aboutFile, InputError } from '../core/input-error.js';
import { askedAttributes } from '../ledger/formats/dialects/asked-attributes.js';
import { type DialectRow, textOf } from '../ledger/formats/dialects/dialect.js';
import { withoutFreeText } from '../ledger/table/free-text.js';

/** The fields that an agent fills with text of its own, which may hold a prompt or a key. */
const NAME_FIELDS = ['step', 'scope', 'flow', 'provider', 'model', 'deployment', 'finish_reason'] as const;

/** A new ledger that spans are added to as plain rows. The runtime may add rows too, so each write appends whole lines. */
export class RecordingFile {
  spans = 0;
  readonly path: string;
  private readonly descriptor: number;
  /** The bytes of the rows that only count lost spans. */
  private lossBytes = 0;

  /** `attributes` are those that the user named, such as with `--by`. No other attribute is kept. */
  constructor(
    path: string | undefined,
    private readonly attributes: readonly string[],
  ) {
    this.path = path ?? `ledger-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${process.pid}.jsonl`;
    if (path === '-') throw new InputError('--ledger cannot be standard output', 'Name a new file.');
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      this.descriptor = openSync(this.path, 'ax');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw aboutFile(error, this.path);
      const fix = 'Name a new file, or leave --ledger out to have a name chosen.';
      throw new InputError('is already there, and a recording never replaces a file', fix, { file: this.path });
    }
  }

  addSpans(spans: readonly DialectRow[]): void {
    const lines = spans.map((row) => this.lineOf(row));
    this.append(lines.join(''));
    this.spans += lines.length;
  }

  /** Lost spans count against the promise, now and whenever the ledger is read again. */
  addLoss(spans: number): void {
    const line = `${JSON.stringify({ dropped_rows: spans })}\n`;
    this.append(line);
    this.lossBytes += line.length;
  }

  /** Tells whether anything was recorded. If nothing was, the file is removed, and its name is free for the next try. */
  close(): boolean {
    const hasRows = fstatSync(this.descriptor).size > this.lossBytes;
    closeSync(this.descriptor);
    if (!hasRows) rmSync(this.path, { force: true });
    return hasRows;
  }

  private lineOf({ fields, attributes }: DialectRow): string {
    const names = NAME_FIELDS.map((field) => [field, withoutFreeText(textOf(fields[field]))]);
    const entries = Object.entries({
      ...fields,
      ...Object.fromEntries(names),
      ...askedAttributes(attributes, this.attributes),
    });
    const stated = entries.filter(([key, value]) => (value ?? '') !== '' && (value !== false || !(key in fields)));
    return `${JSON.stringify(Object.fromEntries(stated))}\n`;
  }

  private append(text: string): void {
    try {
      writeFileSync(this.descriptor, text);
    } catch (error) {
      throw aboutFile(error, this.path);
    }
  }
}
