import type { DataPath, Origin } from '../../core/design.js';
import { parseDuration } from '../../core/duration.js';
import { formatMs, quote } from '../../core/format.js';
import { InputError, type Location } from '../../core/input-error.js';
import { LONGEST_MS } from '../limits.js';
import type { DesignSource } from './source.js';

/** Zero for one of these is a slip: often it is meant as "no limit". */
const NEVER_ZERO = new Set(['budget', 'timeout', 'window', 'runGap', 'ttft', 'firstTokenTimeout', 'hedge', 'deadline']);

/** A value's place in a design. */
export class DesignPlace {
  constructor(
    private readonly source: DesignSource,
    private readonly path: DataPath = [],
  ) {}

  at(...parts: PropertyKey[]): DesignPlace {
    return new DesignPlace(this.source, [...this.path, ...parts]);
  }

  /** For findings, which point only at files. */
  get location(): Location | undefined {
    return this.source.file === null ? undefined : this.errorLocation;
  }

  get errorLocation(): Location {
    return this.source.locate(this.path);
  }

  get origin(): Origin | undefined {
    const { file } = this.source;
    return file === null ? undefined : { format: 'design', places: [{ file, path: this.path }] };
  }

  refuse(problem: string, fix: string): never {
    throw new InputError(problem, fix, this.errorLocation);
  }

  /** The duration under `key` of the mapping that stands here. */
  ms<Key extends string>(raw: Partial<Record<Key, string>>, key: Key): number | undefined {
    const text = raw[key];
    if (text === undefined) return undefined;
    const place = this.at(key);
    const ms = parseDuration(text, key, place.errorLocation);
    if (ms === 0 && NEVER_ZERO.has(key))
      place.refuse(`${key} cannot be ${text}`, 'Give a time above zero, or leave it out.');
    if (ms > LONGEST_MS)
      place.refuse(`${key} ${quote(text)} is longer than ${formatMs(LONGEST_MS)}`, 'Check its unit.');
    return ms;
  }
}
