import { aboutFile, InputError } from '../../core/input-error.js';
import { MOST_DESIGN_BYTES } from '../limits.js';

// With an import statement, a bundler would refuse to build the runtime for a host that has no files.
const { closeSync, existsSync, openSync, readSync } = process.getBuiltinModule('node:fs');
const { dirname, isAbsolute, join } = process.getBuiltinModule('node:path');

/** A file that another names is found from that one's folder. */
export function pathBeside(name: string, namedIn: string | null): string {
  return namedIn === null || isAbsolute(name) ? name : join(dirname(namedIn), name);
}

export const exists: (file: string) => boolean = existsSync;

/** The text of a design file, or of a configuration that it imports. */
export function readDesignText(file: string): string {
  const bytes = readStart(file, MOST_DESIGN_BYTES + 1);
  if (bytes.length > MOST_DESIGN_BYTES) {
    const problem = `a design file may hold ${MOST_DESIGN_BYTES / 2 ** 20} MiB at most`;
    throw new InputError(problem, 'If this is a ledger, give it to `budget analyze` or to --ledger.', { file });
  }
  if (bytes.includes(0)) throw new InputError('this is not UTF-8 text', 'If it is UTF-16, save it as UTF-8.', { file });
  return new TextDecoder().decode(bytes);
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
