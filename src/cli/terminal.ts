import { fstatSync, writeFileSync } from 'node:fs';
import { inertLog, printable } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { retryCommand } from './retry-command.js';

const QUIET_MS = 400;
const BAR_COLUMNS = 30;

export function usesColor(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR !== undefined) return FORCE_COLOR !== '0' && FORCE_COLOR !== 'false';
  return stream.isTTY === true && TERM !== 'dumb';
}

/** Writes to standard output. Node's stream takes a short write to a file for a whole one, so a file is written directly. */
export function printResult(text: string): void {
  try {
    if (fstatSync(1).isFile()) writeFileSync(1, text);
    else process.stdout.write(text);
  } catch (error) {
    throw lostOutput(error as Error);
  }
}

export function lostOutput({ message }: Error): InputError {
  return new InputError(`standard output was cut short: ${message}`, 'Check the disk, and where the output goes.');
}

export function printNotice(text: string): void {
  process.stderr.write(inertLog(`${printable(text)}\n`));
}

export function printError({ message, fix, retryWith }: InputError): void {
  printNotice(`error: ${message}`);
  printNotice(`  Fix: ${fix}`);
  if (retryWith) printNotice(`  Try: ${retryCommand(process.argv.slice(2), retryWith)}`);
}

/** Runs `work` with a progress bar, which shows only on a terminal and only once the work has proved long. */
export async function withProgress<Result>(
  work: (onProgress: (share: number | null) => void) => Promise<Result>,
): Promise<Result> {
  let drawAtMs = Date.now() + QUIET_MS;
  let frames = 0;
  const draw = (share: number | null): void => {
    if (Date.now() < drawAtMs || !process.stderr.isTTY) return;
    drawAtMs = Date.now() + 100;
    frames++;
    // The length of a pipe is unknown, so there a mark sweeps the bar.
    const bar = share === null ? '█'.padStart(frames % BAR_COLUMNS, '░') : '█'.repeat(Math.round(share * BAR_COLUMNS));
    process.stderr.write(
      `\rReading ${bar.padEnd(BAR_COLUMNS, '░')} ${share === null ? '' : `${Math.round(share * 100)}%`}`,
    );
  };
  try {
    return await work(draw);
  } finally {
    if (frames > 0) process.stderr.write('\r\u001b[2K');
  }
}
