import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { TerminalJob } from './terminal-job.js';

const PASSED_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];
/** A terminal sends these to its whole job. */
const KEYBOARD_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];
/** How long a process has between being asked to stop and being killed. It may be sending its last spans. */
const AFTER_SIGNAL_MS = 10_000;
const AFTER_STOP_MS = 2000;
export const POLL_MS = 25;

/** Windows has no process groups. */
const HAS_GROUPS = process.platform !== 'win32';

/**
 * The user's command, with whatever it starts, so that they can be signalled and stopped together. At a terminal they
 * are part of its job, and elsewhere a process group of their own.
 */
export class RunningCommand {
  /** Null if the command succeeded, or else how it ended, in words. */
  readonly failure: Promise<string | null>;
  wasSignalled = false;
  private killTimer?: NodeJS.Timeout;

  private constructor(
    private readonly child: ChildProcess,
    private readonly job: TerminalJob | null,
  ) {
    this.failure = once(child, 'exit').then(([code, signal]) => {
      if (signal) return `was ended by ${signal}`;
      return code === 0 ? null : `exited with ${code}`;
    });
    for (const signal of PASSED_SIGNALS) process.on(signal, this.passOn);
    process.on('exit', this.kill);
  }

  /** Standard output is for the report, so the command writes to standard error. */
  static async start([program, ...args]: readonly string[], env: NodeJS.ProcessEnv): Promise<RunningCommand> {
    try {
      const job = HAS_GROUPS ? TerminalJob.find() : null;
      const child = spawn(program, args, { env, stdio: ['inherit', 2, 2], detached: HAS_GROUPS && !job });
      if (child.pid === undefined) await once(child, 'spawn');
      return new RunningCommand(child, job);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      const reason = code === 'ENOENT' ? 'no such program' : code;
      const fix = /[\s=]/.test(program)
        ? "Give the program and its arguments as separate words, or use a shell: -- sh -c '…'."
        : 'Check its name, and that it may be run.';
      throw new InputError(`cannot run ${quote(program.replace(/[\s=].*/s, '…'))}: ${reason}`, fix);
    }
  }

  /** Whether the command, or a process that it started, is still there. */
  get isAlive(): boolean {
    return this.signal(0);
  }

  /** Ends whatever is left of the command, gently at first. */
  async stop(): Promise<void> {
    const deadlineMs = performance.now() + AFTER_STOP_MS;
    this.signal('SIGTERM');
    while (this.isAlive && performance.now() < deadlineMs) await sleep(POLL_MS);
    this.kill();
    clearTimeout(this.killTimer);
    for (const signal of PASSED_SIGNALS) process.off(signal, this.passOn);
    process.off('exit', this.kill);
  }

  /** A second signal, or a long wait after the first, kills the command. */
  private readonly passOn = (signal: NodeJS.Signals): void => {
    this.wasSignalled = true;
    // The command has had the key too, and an interactive one may take it only as the end of a turn.
    if (this.job && KEYBOARD_SIGNALS.includes(signal)) return;
    this.signal(this.killTimer ? 'SIGKILL' : signal);
    this.killTimer ??= setTimeout(this.kill, AFTER_SIGNAL_MS);
  };

  private readonly kill = (): void => {
    this.signal('SIGKILL');
  };

  private signal(signal: NodeJS.Signals | 0): boolean {
    if (!HAS_GROUPS) return this.child.kill(signal);
    const targets = this.job?.processes() ?? [-(this.child.pid as number)];
    return targets.filter((pid) => send(signal, pid)).length > 0;
  }
}

/** Whether the process, or the group that a negative id names, was there to be signalled. */
function send(signal: NodeJS.Signals | 0, pid: number): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
