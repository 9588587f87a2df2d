/** A place in one of the user's files. */
export interface Location {
  file: string;
  line?: number;
}

/** Bad usage, or input that gives no answer. The CLI prints it without a stack trace and exits with 2. */
export class InputError extends Error {
  override readonly name: string = 'InputError';

  constructor(
    /** What is wrong, with the offending value. */
    readonly problem: string,
    /** What to do about it. */
    readonly fix: string,
    readonly location?: Location,
    /** Arguments that would probably mend the command if added to it. */
    readonly retryWith?: readonly string[],
  ) {
    super(location ? `${formatLocation(location)}: ${problem}` : problem);
  }

  /** The same error, placed. */
  at(location: Location): InputError {
    return new InputError(this.problem, this.fix, location, this.retryWith);
  }
}

export function formatLocation({ file, line }: Location): string {
  return line === undefined ? file : `${file}:${line}`;
}

const FILE_PROBLEMS: Record<string, [problem: string, fix: string]> = {
  ENOENT: ['no such file or folder', 'Check the path.'],
  ENOTDIR: ['no such file or folder', 'Check the path.'],
  EISDIR: ['is a folder', 'Name a file.'],
  EACCES: ['permission denied', 'Check its permissions.'],
  ENOSPC: ['the disk is full', 'Free some space, or name another folder.'],
  EFBIG: ['is larger than this process may write', 'Raise `ulimit -f`, or name another disk.'],
  Z_BUF_ERROR: ['the gzip data ends early', 'Copy or export the file again.'],
  Z_DATA_ERROR: ['the gzip data is damaged', 'Copy or export the file again.'],
};

/** An error of the operating system or of zlib as an input error about `file`. Any other error comes back as it is. */
export function aboutFile(error: unknown, file: string): unknown {
  if (!(error instanceof Error && 'errno' in error && 'code' in error)) return error;
  const [problem, fix] = FILE_PROBLEMS[String(error.code)] ?? [error.message, 'Check the path and the disk.'];
  return new InputError(problem, fix, { file });
}
