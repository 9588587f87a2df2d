import { attemptsNamed } from '../../analysis/match-design.js';
import { ladderOf, type MeasuredRung } from '../../analysis/rungs.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import type { Step } from '../../core/design.js';
import type { ReplayTable } from './replay-table.js';

/** One provider in one step, as the ledger and the design together show it. */
export interface RecordedRung extends MeasuredRung {
  /** Its place among the step's rungs, as in the replay table. */
  index: number;
  backoffMs: number;
}

export interface RecordedStep extends Pick<MeasuredStep, 'name' | 'kind' | 'latencyMs' | 'handOverMs'> {
  /** Its calls in the replay table, in order. */
  calls: Int32Array;
  totalMs: number;
  /** The most calls that one run made. */
  mostCalls: number;
  rungs: RecordedRung[];
  /** The rungs that calls fall through or to, in order. */
  ladder: RecordedRung[];
  designed: Step | undefined;
}

export function studyStep(
  table: ReplayTable,
  measured: MeasuredStep,
  calls: Int32Array,
  designed: Step | undefined,
): RecordedStep {
  let [totalMs, mostCalls, inRun] = [0, 0, 0];
  for (let i = 0; i < calls.length; i++) {
    totalMs += table.callMs[calls[i]];
    inRun = i > 0 && table.run[calls[i]] === table.run[calls[i - 1]] ? inRun + 1 : 1;
    mostCalls = Math.max(mostCalls, inRun);
  }
  const rungs = measured.rungs.map((rung, index): RecordedRung => {
    const stated = attemptsNamed(designed, rung.provider);
    return {
      ...rung,
      index,
      costUsd: rung.costUsd ?? stated?.costUsd ?? null,
      retries: stated?.retries ?? rung.retries,
      backoffMs: rung.backoffMs ?? stated?.backoffMs ?? 0,
    };
  });
  const { name, kind, latencyMs, handOverMs } = measured;
  return { name, kind, latencyMs, handOverMs, calls, totalMs, mostCalls, rungs, ladder: ladderOf(rungs), designed };
}
