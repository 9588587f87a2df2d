import { type FieldName, fieldNamed } from './fields.js';
import { quote } from './format.js';
import { InputError } from './input-error.js';

/** Each has a bit in the call table's `conditionsMet`. */
const MOST_CONDITIONS = 30;

/** One `--where`. A run meets it if any of its rows has the value or, where it is negated, if none has. */
export interface RunCondition {
  /** As it was given. */
  text: string;
  /** A column, a dotted path, an attribute of spans, or one of the ledger's own fields. */
  field: string;
  ownField: FieldName | undefined;
  value: string;
  isNegated: boolean;
  bit: number;
}

export function parseConditions(texts: readonly string[] = []): RunCondition[] {
  if (texts.length > MOST_CONDITIONS)
    throw new InputError(`--where is given ${texts.length} times; the limit is ${MOST_CONDITIONS}`, 'Use fewer.');
  return texts.map((text, index) => {
    const [, field, operator, value] = /^\s*([^=]*?[^=\s!])\s*(!=|==?)\s*([^=\s].*?)\s*$/s.exec(text) ?? [];
    if (field === undefined)
      throw new InputError(
        `--where ${quote(text)} is not a condition`,
        'Write it like --where env=prod or --where phase!=warmup.',
      );
    return { text, field, ownField: fieldNamed(field), value, isNegated: operator === '!=', bit: 2 ** index };
  });
}
