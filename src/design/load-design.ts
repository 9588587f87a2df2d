import type { Design } from '../core/design.js';
import { InputError } from '../core/input-error.js';
import type { DesignObject } from './schema.js';

export type { DesignObject };

export const DEFAULT_DESIGN_FILE = 'budget.yaml';

/** A file's path, or what such a file holds. Undefined stands for `./budget.yaml` if it is there, and false for none. */
export type DesignInput = string | DesignObject | false | undefined;

/** The parsers and the file system are loaded on demand: many commands have no design, and some hosts have no files. */
export async function loadDesign(input: DesignInput): Promise<Design | null> {
  if (input === false) return null;
  if (typeof input === 'object' && input !== null) {
    const { designOfObject } = await import('./read-design.js');
    return designOfObject(input);
  }
  if (input !== undefined && typeof input !== 'string')
    throw new InputError(`the design cannot be ${String(input)}`, 'Give the path of a design file, or an object.');
  const { exists, readDesignText } = await import('./files.js');
  if (input === undefined && !exists(DEFAULT_DESIGN_FILE)) return null;
  const file = input ?? DEFAULT_DESIGN_FILE;
  const text = readDesignText(file);
  const { readDesign } = await import('./read-design.js');
  return readDesign(text, file);
}
