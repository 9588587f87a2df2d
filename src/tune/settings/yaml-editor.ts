import { isDeepStrictEqual } from 'node:util';
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  type Range,
  stringify,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import type { DataPath } from '../../core/design.js';
import { InputError } from '../../core/input-error.js';

const OPTIONS = { merge: true, uniqueKeys: false, logLevel: 'silent' } as const;

type Value = string | number;

const rangeOf = (node: unknown): Range => (isNode(node) && node.range) || [0, 0, 0];

/**
 * Edits the text of a YAML file in place. Printing a parsed document again would lose its spacing and its quotes, so the
 * parser only says where things are. Each edit is checked to mean what it should, and nothing else.
 */
export class YamlEditor {
  private readonly newline: string;

  constructor(
    readonly file: string,
    public text: string,
  ) {
    this.newline = text.includes('\r\n') ? '\r\n' : '\n';
  }

  /** Sets a key of the mapping at `path`. */
  set(path: DataPath, key: string, value: Value): void {
    this.edit(
      path,
      (data) => Object.assign(data, { [key]: value }),
      (node) => {
        // An alias stands for a mapping that others use too, so it is merged into one of its own.
        if (isAlias(node)) return this.spliced(rangeOf(node), `{ <<: *${node.source}, ${key}: ${value} }`);
        return isMap(node) ? this.withKey(node, key, value) : this.text;
      },
    );
  }

  /** Leaves the list at `path` with the items at these indexes, in this order. */
  arrange(path: DataPath, indexes: readonly number[]): void {
    this.edit(
      path,
      (data) => Array.isArray(data) && data.splice(0, data.length, ...indexes.map((index) => data[index])),
      (node) => (isSeq(node) ? this.withItems(node, indexes) : this.text),
    );
  }

  private edit(path: DataPath, change: (data: object) => unknown, rewrite: (node: unknown) => string): void {
    const document = parseDocument(this.text, OPTIONS);
    const wanted = dataOf(document);
    change(path.reduce((data: object, part) => Reflect.get(data, part), wanted));
    if (isDeepStrictEqual(dataOf(document), wanted)) return;
    const text = rewrite(nodeAt(document, path));
    const edited = parseDocument(text, OPTIONS);
    if (edited.errors.length > 0 || !isDeepStrictEqual(dataOf(edited), wanted)) {
      throw new InputError(
        `--write cannot change ${path.join('.')} without changing another part, so nothing was written`,
        'It is shared through a YAML anchor (&name). Write that part out where it is used, or make the change by hand.',
        { file: this.file },
      );
    }
    this.text = text;
  }

  private withKey(map: YAMLMap, key: string, value: Value): string {
    const [first] = map.items;
    const isJson = isScalar(first.key) && first.key.type === 'QUOTE_DOUBLE';
    const spell = (scalar: Value): string => (isJson ? JSON.stringify(scalar) : stringify(scalar).trim());
    const old = map.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key);
    if (old) {
      const [from, to] = rangeOf(old.value);
      return this.spliced([from, to], `${from === to ? ' ' : ''}${spell(value)}`);
    }
    const pair = `${spell(key)}: ${spell(value)}`;
    const keyAt = rangeOf(first.key)[0];
    const indent = this.newline + ' '.repeat(keyAt - this.lineStart(keyAt));
    const last = map.items[map.items.length - 1];
    const valueEnd = this.text.slice(0, rangeOf(last.value ?? last.key)[1]).trimEnd().length;
    if (!map.flow) return this.spliced([this.lineEnd(valueEnd), this.lineEnd(valueEnd)], indent + pair);
    const isOnOwnLine = this.lineStart(keyAt) > rangeOf(map)[0];
    return this.spliced([valueEnd, valueEnd], `,${isOnOwnLine ? indent : ' '}${pair}`);
  }

  private withItems(list: YAMLSeq, indexes: readonly number[]): string {
    const { text } = this;
    const spans = list.items.map((item, i) => (list.flow ? rangeOf(item) : this.linesOf(list, i)));
    const between = list.flow ? text.slice(spans[0][1], spans[1][0]) : this.newline;
    const items = indexes.map((index) => text.slice(spans[index][0], spans[index][1]));
    return this.spliced([spans[0][0], spans[spans.length - 1][1]], items.join(between));
  }

  /** The whole lines of an item of a block list, with the comments above it. */
  private linesOf(list: YAMLSeq, index: number): [from: number, to: number] {
    const endOf = (item: unknown): number => this.lineEnd(this.text.slice(0, rangeOf(item)[1]).trimEnd().length);
    const to = endOf(list.items[index]);
    if (index > 0) return [endOf(list.items[index - 1]) + this.newline.length, to];
    let from = this.lineStart(rangeOf(list)[0]);
    while (from > 0 && /^\s*#/.test(this.text.slice(this.lineStart(from - 1), from))) from = this.lineStart(from - 1);
    return [from, to];
  }

  private lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
  }

  private lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  private spliced([from, to]: readonly number[], text: string): string {
    return this.text.slice(0, from) + text + this.text.slice(to);
  }
}

/** The data is copied through JSON, so that an alias and its anchor are not one object. */
function dataOf(document: Document): object {
  return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: -1 })));
}

/** A key such as `4` is a number in the file and text in the path. */
function nodeAt(document: Document, path: DataPath): unknown {
  return path.reduce((holder: unknown, part) => {
    const node = isAlias(holder) ? holder.resolve(document) : holder;
    if (isSeq(node)) return node.items[Number(part)];
    return isMap(node) ? node.items.findLast(({ key }) => String(key) === part)?.value : undefined;
  }, document.contents);
}

/** The text without its comments, and with stars for every value but those of some keys. Lines keep their numbers. */
export function withValuesHidden(text: string, shownKeys: readonly string[]): string {
  const pieces: string[] = [];
  let done = 0;
  visit(parseDocument(text, OPTIONS), {
    Scalar(role, node, ancestors) {
      const holder = ancestors.at(-1);
      if (role === 'key' || (holder && 'key' in holder && shownKeys.includes(String(holder.key)))) return;
      const [from, to] = rangeOf(node);
      pieces.push(text.slice(done, from), text.slice(from, to).replace(/\S.*/g, '***'));
      done = to;
    },
  });
  return [...pieces, text.slice(done)].join('').replace(/(^|[ \t]+)#.*/gm, '');
}
