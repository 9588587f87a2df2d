import { fstatSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { listed } from '../../core/format.js';
import { aboutFile, InputError } from '../../core/input-error.js';

export const STDIN = '-';

export const statsOf = (file: string): Stats => (file === STDIN ? fstatSync(0) : statSync(file));

/**
 * The files that paths, folders and globs name, each once, in the order given and by name within a folder.
 * A folder gives its files with one of the `extensions`, also rotated (`.1`) or gzipped, at any depth. Its
 * other files are added to `passedOver`.
 */
export async function findFiles(
  patterns: readonly string[],
  extensions: readonly string[],
  passedOver: string[] = [],
): Promise<string[]> {
  const files = new Map<string, string>();
  for (const pattern of patterns) {
    for (const file of await expand(pattern, extensions, passedOver)) {
      const identity = identityOf(file);
      if (!files.has(identity)) files.set(identity, file);
    }
  }
  return [...files.values()];
}

function identityOf(file: string): string {
  if (file === STDIN) return file;
  try {
    const { dev, ino } = statSync(file, { bigint: true });
    return ino === 0n ? file : `${dev}:${ino}`;
  } catch (error) {
    throw aboutFile(error, file);
  }
}

function isFolder(path: string): boolean | undefined {
  try {
    return statSync(path).isDirectory();
  } catch {
    return undefined;
  }
}

async function expand(pattern: string, extensions: readonly string[], passedOver: string[]): Promise<string[]> {
  const folder = pattern === STDIN ? false : isFolder(pattern);
  if (folder === false || (folder === undefined && !/[*?[{]/.test(pattern))) return [pattern];
  const { glob } = await import('tinyglobby');
  const wanted = new RegExp(`\\.(${extensions.join('|')})([.-][\\d_-]+)?(\\.gz)?$`, 'i');
  const all = folder
    ? (await glob('**', { cwd: pattern, ignore: ['**/node_modules'] })).map((file) => join(pattern, file))
    : await glob(pattern, { expandDirectories: false });
  const found: string[] = [];
  for (const file of all.sort()) (!folder || wanted.test(file) ? found : passedOver).push(file);
  if (found.length > 0) return found;
  const problem = folder ? `holds no file of the kinds ${listed(extensions)}` : 'matches no file';
  throw new InputError(problem, 'Check the path, or name the files.', { file: pattern });
}
