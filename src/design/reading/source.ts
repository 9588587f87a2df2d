import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import type { DataPath } from '../../core/design.js';
import { quote } from '../../core/format.js';
import { InputError, type Location } from '../../core/input-error.js';
import { MOST_NESTING, MOST_STEPS } from '../limits.js';

/** A design or a gateway's configuration as plain data, and the way back from a value to its line. */
export interface DesignSource {
  /** Null for a design that was given as an object. */
  file: string | null;
  data: unknown;
  locate(path: DataPath): Location;
}

const NAME_KEYS = new Set<unknown>(['model', 'tool', 'queue', 'scope', 'provider', 'ladder']);
const MOST_VALUES = 100 * MOST_STEPS;
const YAML_FIX = 'The file must be YAML: indent with spaces, close brackets, and quote names that hold punctuation.';

export function readSource(text: string, file: string): DesignSource {
  const lineCounter = new LineCounter();
  // The parser's own search for a doubled key takes the square of a mapping's size, so the index does it.
  const options = { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false, logLevel: 'silent' } as const;
  const document = parseDocument(text, options);
  const at = (offset: number): Location => ({ file, line: Math.max(1, lineCounter.linePos(offset).line) });
  // Any file but a design may hold keys and addresses, so no error quotes it.
  const isDesign =
    /\b(flows|ladders|ledger|rules)"?\s*:/.test(text) &&
    !/model_list|litellm_(params|settings)|api_?(key|base)/i.test(text);
  const [error] = document.errors;
  if (error) {
    const location = at(Math.min(error.pos[0], text.trimEnd().length));
    const line = text.split('\n')[(location.line ?? 1) - 1].trim();
    throw new InputError(isDesign ? `${error.message}, at ${quote(line)}` : kindOf(error), YAML_FIX, location);
  }
  const index = new NodeIndex(document);
  if (index.unknownAlias !== undefined)
    throw new InputError(
      'an alias (*name) has no anchor (&name) above it',
      'Check its spelling.',
      at(index.unknownAlias),
    );
  // LiteLLM lets the later of two equal keys win.
  if (index.doubledKey && (isDesign || document.has('flows')))
    throw new InputError(`${quote(index.doubledKey.name)} is given twice`, 'Keep one.', at(index.doubledKey.offset));
  const locate = (path: DataPath): Location => at(index.offsetOf(path));
  const data = toData(document, file);
  checkSize(data, locate);
  return { file, data, locate };
}

/** An object has no lines, so an error names the path to the value. */
export function sourceOfObject(data: object): DesignSource {
  const locate = (path: DataPath): Location => ({ file: ['design', ...path.slice(0, 12).map(String)].join('.') });
  checkSize(data, locate);
  return { file: null, data, locate };
}

function kindOf({ code }: YAMLError): string {
  return `this line is not valid YAML (${code.toLowerCase().replaceAll('_', ' ')})`;
}

function toData(document: Document, file: string): unknown {
  try {
    visit(document, {
      Pair(_, { key, value }) {
        // `model: 4.10` is a name, although YAML reads a number.
        const isName = isScalar(key) && NAME_KEYS.has(key.value);
        if (isName && isScalar(value) && value.value !== null) value.value = value.source ?? value.value;
      },
    });
    return document.toJS({ maxAliasCount: MOST_STEPS });
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    throw new InputError(error.message, 'Check the anchors (&name), the aliases (*name) and the nesting.', { file });
  }
}

/** Aliases can make a few lines endless or vast, so the data is measured before anything else walks it. */
function checkSize(data: unknown, locate: DesignSource['locate']): void {
  let values = 0;
  const walk = (value: unknown, path: DataPath): void => {
    if (path.length > MOST_NESTING || ++values > MOST_VALUES) {
      const problem = values > MOST_VALUES ? 'is too large' : `nests more than ${MOST_NESTING} levels deep`;
      throw new InputError(`the design ${problem}`, 'Use `times` for steps that repeat.', locate(path));
    }
    if (path.at(-1) === '__proto__') throw new InputError('"__proto__" cannot be a key', 'Rename it.', locate(path));
    if (typeof value !== 'object' || value === null) return;
    for (const [key, child] of Object.entries(value)) walk(child, [...path, key]);
  };
  walk(data, []);
}

/** The keys of each mapping and the target of each alias, so that finding a line costs the same in a file of any size. */
class NodeIndex {
  doubledKey: { name: string; offset: number } | undefined;
  unknownAlias: number | undefined;
  private readonly pairs = new Map<YAMLMap, Map<string, Pair>>();
  private readonly targets = new Map<Alias, unknown>();

  constructor(private readonly document: Document) {
    const anchors = new Map<string, unknown>();
    visit(document, {
      Alias: (_, alias) => {
        if (!anchors.has(alias.source)) this.unknownAlias ??= alias.range?.[0];
        this.targets.set(alias, anchors.get(alias.source));
      },
      Value: (_, node) => {
        if (node.anchor) anchors.set(node.anchor, node);
        if (isMap(node)) this.addKeys(node);
      },
    });
  }

  private addKeys(map: YAMLMap): void {
    const byKey = new Map<string, Pair>();
    for (const pair of map.items) {
      if (!isScalar(pair.key)) continue;
      const name = typeof pair.key.value === 'symbol' ? '<<' : String(pair.key.value);
      if (byKey.has(name) && name !== '<<') this.doubledKey ??= { name, offset: pair.key.range?.[0] ?? 0 };
      byKey.set(name, pair);
    }
    this.pairs.set(map, byKey);
  }

  /** Where the key or item at `path` starts; if the path leads nowhere, where its last known part does. */
  offsetOf(path: DataPath): number {
    let node: unknown = this.document.contents;
    let offset = this.document.contents?.range?.[0] ?? 0;
    for (const part of path) {
      node = this.resolved(node);
      const pair = this.pairOf(node, String(part));
      const start = isSeq(node) ? node.items[Number(part)] : pair?.key;
      if (!isNode(start)) break;
      offset = start.range?.[0] ?? offset;
      node = pair ? pair.value : start;
    }
    return offset;
  }

  private resolved(node: unknown): unknown {
    return isAlias(node) ? this.targets.get(node) : node;
  }

  /** A key of a mapping, or of those that it merges with `<<`. */
  private pairOf(node: unknown, key: string, depth = 0): Pair | undefined {
    const byKey = isMap(node) && depth < MOST_NESTING ? this.pairs.get(node) : undefined;
    if (!byKey || byKey.has(key)) return byKey?.get(key);
    const merged = this.resolved(byKey.get('<<')?.value);
    for (const other of isSeq(merged) ? merged.items : [merged]) {
      const pair = this.pairOf(this.resolved(other), key, depth + 1);
      if (pair) return pair;
    }
    return undefined;
  }
}
