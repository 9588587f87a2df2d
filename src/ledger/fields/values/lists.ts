import { tryParse } from '../../../core/json.js';

/** The parts of a value as Python prints it that JSON spells in another way. */
const PYTHON_PARTS =
  /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|<[^<>]*>|[A-Za-z_][\w.]*\((?:[^()]|\([^()]*\))*\)|(?<![\d.])-?[A-Za-z_]+|[()]|\}\s+(?=\{)/gs;
const PYTHON_WORDS: Record<string, string> = { True: 'true', False: 'false', '(': '[', ')': ']' };

/** The list or object that a cell spells, as JSON or as Python prints it; undefined if it spells none. */
export function structureIn(text: string): unknown {
  if (text[0] !== '[' && text[0] !== '{') return undefined;
  return tryParse(text) ?? tryParse(text.replace(PYTHON_PARTS, asJson).replace(/,\s*\]/g, ']'));
}

export function listIn(text: string): unknown[] | undefined {
  const value = structureIn(text);
  return Array.isArray(value) ? value : undefined;
}

function asJson(part: string): string {
  if (part[0] === "'" || part[0] === '"') return JSON.stringify(part.slice(1, -1).replace(/\\(['"\\])/g, '$1'));
  // NumPy prints a list without commas.
  if (part[0] === '}') return '},';
  // A member of an enum, as in <Status.OK: 'ok'>, or a wrapped value, as in np.float64(1.5) and TimeoutError('slow').
  const [, wrapper, inner] = /^(<[^:]*: |[\w.]+\()(.*)[>)]$/s.exec(part) ?? [];
  if (inner === undefined) return PYTHON_WORDS[part] ?? (/^(true|false)$/.test(part) ? part : 'null');
  if (/Error|Exception/.test(wrapper)) return JSON.stringify(part);
  return /^(-?\d[\d.e-]*|'[^']*')$/.test(inner) ? inner.replace(PYTHON_PARTS, asJson) : 'null';
}
