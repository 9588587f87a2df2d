import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import type { Design } from '../core/design.js';
import { aboutFile, InputError } from '../core/input-error.js';
import { MOST_DESIGN_BYTES } from '../design/limits.js';

export const DEFAULT_DESIGN_FILE = 'budget.yaml';

/** Reads a design file. Undefined stands for `./budget.yaml` if it is there, and false for none. */
export async function loadDesign(design: string | false | undefined): Promise<Design | null> {
  if (design === false || (design === undefined && !existsSync(DEFAULT_DESIGN_FILE))) return null;
  const file = design ?? DEFAULT_DESIGN_FILE;
  const bytes = readStart(file, MOST_DESIGN_BYTES + 1);
  if (bytes.length > MOST_DESIGN_BYTES) {
    const problem = `a design file may hold ${MOST_DESIGN_BYTES / 2 ** 20} MiB at most`;
    throw new InputError(problem, 'If this is a ledger, give it to `budget analyze` or to --ledger.', { file });
  }
  const { readDesign } = await import('../design/read-design.js');
  return readDesign(new TextDecoder().decode(bytes), file);
}

/** Reading stops just past the limit, so that a ledger given by mistake is refused at once. */
function readStart(file: string, mostBytes: number): Buffer {
  const bytes = Buffer.allocUnsafe(mostBytes);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    let length = 0;
    for (let read = 1; read > 0; length += read) read = readSync(descriptor, bytes, length, mostBytes - length, null);
    return bytes.subarray(0, length);
  } catch (error) {
    throw aboutFile(error, file);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
