import { createReadStream, existsSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { Design } from '../core/design.js';
import { aboutFile, InputError } from '../core/input-error.js';
import { MOST_DESIGN_BYTES } from '../design/limits.js';

export const DEFAULT_DESIGN_FILE = 'budget.yaml';

/** Reads a design file. Undefined stands for `./budget.yaml` if it is there, and false for none. */
export async function loadDesign(design: string | false | undefined): Promise<Design | null> {
  if (design === false || (design === undefined && !existsSync(DEFAULT_DESIGN_FILE))) return null;
  const file = design ?? DEFAULT_DESIGN_FILE;
  // Reading stops just past the limit, so that a ledger given by mistake is refused at once.
  const bytes = await buffer(createReadStream(file, { end: MOST_DESIGN_BYTES })).catch((error) => {
    throw aboutFile(error, file);
  });
  if (bytes.length > MOST_DESIGN_BYTES) {
    const problem = `a design file may hold ${MOST_DESIGN_BYTES / 2 ** 20} MiB at most`;
    throw new InputError(problem, 'If this is a ledger, give it to `budget analyze` or to --ledger.', { file });
  }
  const { readDesign } = await import('../design/read-design.js');
  return readDesign(new TextDecoder().decode(bytes), file);
}
