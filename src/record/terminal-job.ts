import { spawnSync } from 'node:child_process';
import { isatty } from 'node:tty';

/** The parent of each live process, by process id. */
type Parents = Map<number, number>;

/**
 * The shell's job that `budget` runs in at a terminal. Node can give a command a process group only with a session of
 * its own, which has no terminal. So here the command joins this job, and its processes are those that are new in it.
 */
export class TerminalJob {
  private constructor(private readonly earlier: Parents) {}

  /** Null without a terminal, or if other programs share the job, as in a pipeline: their processes must be left alone. */
  static find(): TerminalJob | null {
    if (!isatty(0)) return null;
    const members = membersOfJob();
    return members.size > 0 && lineageOf(process.pid, members).length === members.size
      ? new TerminalJob(members)
      : null;
  }

  /** The processes that descend from this one, and the new ones that have lost their parent. */
  processes(): number[] {
    const members = membersOfJob();
    const isCommands = (pid: number): boolean =>
      (lineageOf(pid, members).find((one) => this.earlier.has(one)) ?? process.pid) === process.pid;
    return [...members.keys()].filter((pid) => pid !== process.pid && isCommands(pid));
  }
}

/** The members of this process group; none where the system has no `ps`. */
function membersOfJob(): Parents {
  const ps = spawnSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid=', '-o', 'stat='], { encoding: 'utf8' });
  const all = [...(ps.stdout ?? '').matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]/gm)].map((row) => row.slice(1).map(Number));
  const [, , ownGroup] = all.find(([pid]) => pid === process.pid) ?? [];
  return new Map(
    all.filter(([pid, , group]) => group === ownGroup && pid !== ps.pid).map(([pid, parent]) => [pid, parent]),
  );
}

/** A process and its ancestors, as far as they are members. */
function lineageOf(pid: number, members: Parents): number[] {
  const lineage: number[] = [];
  for (let one = pid; members.has(one); one = members.get(one) as number) lineage.push(one);
  return lineage;
}
