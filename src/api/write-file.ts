import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { aboutFile, InputError } from '../core/input-error.js';

/**
 * Writes a file whole or not at all. A file that is there keeps its permissions, and a link stays a link.
 * The write-file-atomic package is no use here: it takes a short write, as on a full disk, for a whole one.
 */
export function replaceFile(file: string, text: string): void {
  try {
    const old = existsSync(file) ? { path: realpathSync(file), stats: statSync(file) } : null;
    // A device or a named pipe cannot be replaced, only written to.
    if (old && !old.stats.isFile()) writeFileSync(file, text);
    else writeAndRename(old?.path ?? file, text, old?.stats.mode);
  } catch (error) {
    throw aboutFile(error, file);
  }
}

/** Refuses a place where no file can be written, ahead of long work whose result would go there. */
export function checkWritable(file: string): void {
  let existing = resolve(file);
  while (!existsSync(existing)) existing = dirname(existing);
  const isItself = existing === resolve(file);
  if (statSync(existing).isDirectory() === isItself)
    throw new InputError(isItself ? 'is a folder' : 'has a file where a folder should be', 'Choose another name.', {
      file,
    });
  try {
    if (!isItself) accessSync(existing, constants.W_OK);
  } catch (error) {
    throw aboutFile(error, file);
  }
}

function writeAndRename(file: string, text: string, mode: number | undefined): void {
  const temporary = join(dirname(file), `.budget-${process.pid}-${Date.now()}.tmp`);
  createFile(temporary, text, mode);
  try {
    // The mode that a file is created with is narrowed by the umask.
    if (mode !== undefined) chmodSync(temporary, mode);
    renameSync(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Writes a new file whole, or leaves none. It throws the system's error, which is `EEXIST` if the name is taken. */
export function createFile(file: string, text: string, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  const descriptor = openSync(file, 'wx', mode);
  try {
    writeFileSync(descriptor, text);
  } catch (error) {
    rmSync(file);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}
