import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import { quote } from '../core/format.js';
import { InputError, type Location } from '../core/input-error.js';
import { MOST_NESTING, MOST_STEPS } from './limits.js';

export type Path = readonly PropertyKey[];

/** A design file as plain data, and the way back from a value to its line. */
export interface Source {
  /** Null for a design that was given as an object. */
  file: string | null;
  data: unknown;
  locate(path: Path): Location;
}

const NAME_KEYS = new Set<unknown>(['model', 'tool', 'queue', 'provider', 'ladder']);
const MOST_VALUES = 50 * MOST_STEPS;

export function readSource(text: string, file: string): Source {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'silent' });
  const at = (offset: number): Location => ({ file, line: Math.max(1, lineCounter.linePos(offset).line) });
  const [error] = document.errors;
  if (error) {
    const location = at(Math.min(error.pos[0], text.trimEnd().length));
    const line = text.split('\n')[(location.line ?? 1) - 1].trim();
    const fix = 'A design file is YAML: indent with spaces, close brackets, and quote names that hold punctuation.';
    throw new InputError(`${error.message}, at ${quote(line)}`, fix, location);
  }
  const locate = (path: Path): Location => at(offsetOf(document, path));
  const data = toData(document, file);
  checkSize(data, locate);
  return { file, data, locate };
}

/** An object has no lines, so an error names the path to the value. */
export function sourceOfObject(data: object): Source {
  const locate = (path: Path): Location => ({ file: ['design', ...path.slice(0, 12).map(String)].join('.') });
  checkSize(data, locate);
  return { file: null, data, locate };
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
function checkSize(data: unknown, locate: Source['locate']): void {
  let values = 0;
  const walk = (value: unknown, path: Path): void => {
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

/** Where the key or item at `path` starts; if the path leads nowhere, where its last known part does. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const part of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    const start = isSeq(node) ? node.items[Number(part)] : pair?.key;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
  }
  return offset;
}
