import type * as z from 'zod/mini';
import { parseDuration } from '../../core/duration.js';
import { clip, quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { isObject } from '../../core/json.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { designSchema } from './schema.js';
import type { DesignSource } from './source.js';

type Issue = z.core.$ZodIssue;

/** The data if it has the shape of a design; else an input error about its first fault. */
export function validate({ data, locate }: DesignSource): z.infer<typeof designSchema> {
  if (!isObject(data)) {
    const problem = data === null ? 'the design file is empty' : 'this is not a design file';
    throw new InputError(problem, 'A design starts with `flows:`; `budget init` writes one.', locate([]));
  }
  const result = designSchema.safeParse(data, { reportInput: true });
  if (result.success) return result.data;
  const issues = result.error.issues.flatMap(unwrapUnion);
  // A misspelt key also leaves the right one missing, and the misspelling is the better thing to say.
  throw explain(issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0], locate);
}

/** Of a key that takes either a plain value or a mapping, only the faults of the form that was meant. */
function unwrapUnion(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const meant = issue.errors.find((faults) =>
    faults.some(({ path, code }) => path.length > 0 || code === 'unrecognized_keys'),
  );
  return meant?.map((fault) => ({ ...fault, path: [...issue.path, ...fault.path] })) ?? [issue];
}

function explain(issue: Issue, locate: DesignSource['locate']): InputError {
  const { path, input, message } = issue;
  if (issue.code === 'unrecognized_keys') {
    return new InputError(`unknown key ${quote(issue.keys[0])}`, message, locate([...path, issue.keys[0]]));
  }
  const key = typeof path.at(-1) === 'number' ? `an item of ${String(path.at(-2))}` : String(path.at(-1));
  const location = locate(path);
  // This says that a bare number lacks its unit, in the same words as for a flag.
  if (typeof input === 'number' && message.startsWith('a duration')) parseDuration(String(input), key, location);
  const fix =
    issue.code === 'invalid_value' ? didYouMean(String(input), issue.values.map(String)) : `It must be ${message}.`;
  if (input === undefined || input === null) return new InputError(`${key} is missing its value`, fix, location);
  const shown = typeof input === 'object' || typeof input === 'string' ? JSON.stringify(input) : String(input);
  return new InputError(`${key} cannot be ${clip(shown, 60)}`, fix, location);
}
