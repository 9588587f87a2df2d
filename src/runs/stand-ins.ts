import { type CallTable, isAnswer, Kind, Mark, Status } from '../core/call-table.js';
import { copyGroup, type Groups, largestGroup } from './ordering.js';

/** A step is there to stand in for others if at least this share of its attempts are in runs where another failed. */
const STAND_IN_SHARE = 0.9;
/** Models that cannot answer in place of a chat model, nor it in theirs. */
const OTHER_JOB = /embed|rerank|whisper|transcri|speech|\btts|moderation/;

/** Tells whether one model call may take the place of another that has a different step. */
export class StandIns {
  /** By step: whether it mostly runs where a model call of another step has failed. Worked out when first needed. */
  private isFallback: Uint8Array | null = null;

  constructor(
    private readonly rows: CallTable,
    private readonly runs: Groups,
  ) {}

  /**
   * Steps that are named after their models or classes change with the fallback, so there the next model call in the
   * same scope is it. A step that the user named may simply be the next one, unless it hardly ever runs otherwise.
   */
  mayReplace(row: number, failed: number): boolean {
    const { step, provider } = this.rows;
    if (!this.doOneJob(row, failed)) return false;
    if (this.areUnnamed(row, failed)) return true;
    if (provider?.codes[row] && provider.codes[row] === provider.codes[failed]) return false;
    this.isFallback ??= this.findFallbacks();
    return this.isFallback[step.codes[row]] === 1;
  }

  /** Whether two model calls of one scope do one kind of job, and the user named the step of neither. */
  areUnnamed(a: number, b: number): boolean {
    const { scope } = this.rows;
    return scope?.codes[a] === scope?.codes[b] && this.doOneJob(a, b) && !this.isNamed(a) && !this.isNamed(b);
  }

  private doOneJob(a: number, b: number): boolean {
    const { kind, step, model } = this.rows;
    const { codes, names } = model ?? step;
    const jobOf = (row: number): string | undefined => OTHER_JOB.exec(names.nameOf(codes[row]).toLowerCase())?.[0];
    return kind[a] === Kind.Model && kind[b] === Kind.Model && jobOf(a) === jobOf(b);
  }

  private isNamed(row: number): boolean {
    const { marks, source, step, model, provider } = this.rows;
    if (marks[row] & Mark.StepNamed) return true;
    if (source?.codes[row]) return false;
    const name = step.names.nameOf(step.codes[row]);
    return ![model, provider].some((column) => column?.names.nameOf(column.codes[row]) === name);
  }

  private findFallbacks(): Uint8Array {
    const { runs } = this;
    const { kind, status, step } = this.rows;
    const [attempts, afterFailure] = [new Int32Array(step.names.size), new Int32Array(step.names.size)];
    const members = new Int32Array(largestGroup(runs.bounds));
    for (let run = 0; run < runs.bounds.length - 1; run++) {
      const count = copyGroup(runs, run, members);
      // The step of the run's failed model calls: 0 if there is none, and -1 if there are several.
      let failedStep = 0;
      for (let i = 0; i < count; i++) {
        const row = members[i];
        if (kind[row] !== Kind.Model || isAnswer(status[row]) || status[row] === Status.Miss) continue;
        failedStep = failedStep === 0 || failedStep === step.codes[row] ? step.codes[row] : -1;
      }
      for (let i = 0; i < count; i++) {
        const code = step.codes[members[i]];
        attempts[code]++;
        if (failedStep !== 0 && failedStep !== code) afterFailure[code]++;
      }
    }
    return Uint8Array.from(attempts, (all, code) => Number(afterFailure[code] >= STAND_IN_SHARE * all));
  }
}
