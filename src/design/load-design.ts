import type { Design } from '../core/design.js';
import { InputError } from '../core/input-error.js';
import type { OpenBeside } from './litellm/read-config.js';
import type { DesignObject } from './reading/schema.js';

export type { DesignObject };

export const DEFAULT_DESIGN_FILE = 'budget.yaml';

/** A file's path, or what such a file holds. Undefined stands for `./budget.yaml` if it is there, and false for none. */
export type DesignInput = string | DesignObject | false | undefined;

/**
 * The parsers and the file system are loaded on demand: many commands have no design, and some hosts have no files.
 * With `takesGateway`, a LiteLLM configuration is read as a design with one flow for each model group.
 */
export async function loadDesign(input: DesignInput, { takesGateway = false } = {}): Promise<Design | null> {
  if (input === false) return null;
  if (typeof input === 'object' && input !== null) {
    const { designOfObject } = await import('./reading/read-design.js');
    return designOfObject(input, input.import ? await fileOpener() : undefined);
  }
  if (input !== undefined && typeof input !== 'string')
    throw new InputError(`the design cannot be ${String(input)}`, 'Give the path of a design file, or an object.');
  const { exists } = await import('./reading/files.js');
  if (input === undefined && !exists(DEFAULT_DESIGN_FILE)) return null;
  const open = await fileOpener();
  const { designOfSource } = await import('./reading/read-design.js');
  return designOfSource(open(input ?? DEFAULT_DESIGN_FILE, null), open, takesGateway);
}

async function fileOpener(): Promise<OpenBeside> {
  const [{ pathBeside, readDesignText }, { readSource }] = await Promise.all([
    import('./reading/files.js'),
    import('./reading/source.js'),
  ]);
  return (name, namedIn) => {
    const file = pathBeside(name, namedIn);
    return readSource(readDesignText(file), file);
  };
}
