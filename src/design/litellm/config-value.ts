import type { DataPath, UnreadPart } from '../../core/design.js';
import { roundMs, SECOND_MS } from '../../core/duration.js';
import { quote } from '../../core/format.js';
import type { Location } from '../../core/input-error.js';
import { isObject } from '../../core/json.js';
import { LONGEST_MS } from '../limits.js';
import type { DesignSource } from '../reading/source.js';

const FROM_ENVIRONMENT = 'os.environ/';

export type Environment = Readonly<Record<string, unknown>>;

/** A value in a LiteLLM configuration, with its place. Its text may be a key or an address, so messages never hold it. */
export class ConfigValue {
  constructor(
    readonly data: unknown,
    readonly source: DesignSource,
    readonly path: DataPath,
    private readonly environment: Environment,
  ) {}

  get isSet(): boolean {
    return this.data !== undefined && this.data !== null;
  }

  get isMapping(): boolean {
    return isObject(this.data);
  }

  get location(): Location {
    return this.source.locate(this.path);
  }

  /** Its own key, or that of the list which holds it. */
  get key(): string {
    return String(this.path.findLast((part) => typeof part === 'string'));
  }

  at(key: string | number): ConfigValue {
    const holder = typeof this.data === 'object' && this.data !== null ? this.data : {};
    const data = Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined;
    return new ConfigValue(data, this.source, [...this.path, key], this.environment);
  }

  /** The values of a mapping; none if it is anything else. */
  entries(): ConfigValue[] {
    return this.isMapping ? Object.keys(this.data as object).map((key) => this.at(key)) : [];
  }

  /** The items of a list. Anything else is added to `unread`. */
  items(unread: UnreadPart[]): ConfigValue[] {
    if (Array.isArray(this.data)) return this.data.map((_, i) => this.at(i));
    if (this.isSet) unread.push(this.notUnderstood('a list'));
    return [];
  }

  /** Undefined unless it is a plain value. One from a variable that is not set keeps the variable's name. */
  text(): string | undefined {
    const value = this.resolved() ?? this.data;
    return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
  }

  /** Undefined if it is not set. If it is no such number, it is also added to `unread`. */
  count(most: number, unread: UnreadPart[]): number | undefined {
    return this.number(`a whole number from 0 to ${most}`, (value) => Number.isInteger(value) && value <= most, unread);
  }

  /** LiteLLM counts in seconds, and takes zero as not set. */
  ms(unread: UnreadPart[]): number | undefined {
    const seconds = this.number('a number of seconds, like 2.5', (value) => value * SECOND_MS <= LONGEST_MS, unread);
    return seconds ? roundMs(seconds * SECOND_MS) : undefined;
  }

  notUnderstood(wanted: string): UnreadPart {
    return this.unread(`${this.shownKey} was not understood`, `It must be ${wanted}.`, true);
  }

  unread(problem: string, fix: string, hidesTime: boolean): UnreadPart {
    return { problem, fix, hidesTime, location: this.location };
  }

  get shownKey(): string {
    return shownName(this.key);
  }

  private number(wanted: string, isAllowed: (value: number) => boolean, unread: UnreadPart[]): number | undefined {
    if (!this.isSet) return undefined;
    const { variable } = this;
    if (variable !== undefined && this.resolved() === undefined) {
      const problem = `${this.shownKey} comes from the variable ${shownName(variable)}, which is not set`;
      unread.push(this.unread(problem, 'Set the variable for this command, or write the number in the file.', true));
      return undefined;
    }
    const text = this.text()?.trim().replaceAll('_', '');
    const value = Number(text);
    if (text && value >= 0 && isAllowed(value)) return value;
    unread.push(this.notUnderstood(wanted));
    return undefined;
  }

  private get variable(): string | undefined {
    const { data } = this;
    return typeof data === 'string' && data.startsWith(FROM_ENVIRONMENT)
      ? data.slice(FROM_ENVIRONMENT.length)
      : undefined;
  }

  private resolved(): unknown {
    const { variable } = this;
    return variable === undefined ? this.data : this.environment[variable];
  }
}

/** A name for a message. What stands in the wrong place may be a key or an address, and is left out. */
export function shownName(name: string): string {
  return /:\/\/|^sk-|[A-Za-z0-9]{24}|\s/.test(name) ? 'a name' : quote(name);
}
