import { mean, standardDeviation } from 'simple-statistics';
import { Status } from '../../core/call-table.js';
import { normalQuantile, normalShare } from '../../stats/normal.js';
import type { RecordedRung } from './recorded-step.js';

const FEWEST_REPLIES = 20;
const ROUNDS = 300;

/**
 * What a rung's timed-out attempts would have taken. Its replies are taken to be a log-normal curve whose top the
 * timeout cut off. As many attempts as that top holds were merely slow, and the others hung.
 */
export class PastTimeout {
  private meanLog = 0;
  private spreadLog = 0;
  private slowShare = 0;
  /** The share of the curve that lies below the timeout. */
  private seenShare = 1;

  /** Expectation maximisation: each round fills in the slow attempts that the present curve expects, and fits it again. */
  constructor({ attemptTimes, timedOut, ceilingMs }: RecordedRung) {
    const replies = attemptTimes().endings.filter(({ status }) => status === Status.Ok || status === Status.Miss);
    const logs = replies.flatMap(({ latenciesMs }) => Array.from(latenciesMs, (ms) => Math.log(ms || 1)));
    if (logs.length < FEWEST_REPLIES) return;
    [this.meanLog, this.spreadLog] = [mean(logs), standardDeviation(logs)];
    const [seen, seenMean, seenSquare] = [logs.length, this.meanLog, this.spreadLog ** 2 + this.meanLog ** 2];
    const cutLog = Math.log(ceilingMs);
    for (let round = 0; round < ROUNDS && this.spreadLog > 1e-6; round++) {
      const { meanLog, spreadLog } = this;
      const z = (cutLog - meanLog) / spreadLog;
      this.seenShare = normalShare(z);
      const slow = Math.min(timedOut, (seen * (1 - this.seenShare)) / this.seenShare);
      const excess = (spreadLog * Math.exp(-z * z * 0.5)) / Math.sqrt(2 * Math.PI) / (1 - this.seenShare);
      const slowSquare = meanLog ** 2 + spreadLog ** 2 + excess * (cutLog + meanLog);
      this.slowShare = slow / timedOut;
      this.meanLog = (seen * seenMean + slow * (meanLog + excess)) / (seen + slow);
      this.spreadLog = Math.sqrt((seen * seenSquare + slow * slowSquare) / (seen + slow) - this.meanLog ** 2);
    }
  }

  /** The length of an attempt for a draw from 0 up to 1; infinite for one that hung. One that had begun to stream did not. */
  msAt(draw: number, hadBegun: boolean): number {
    const slowShare = hadBegun && this.slowShare > 0 ? 1 : this.slowShare;
    if (draw >= slowShare) return Infinity;
    const z = normalQuantile(this.seenShare + ((1 - this.seenShare) * draw) / slowShare);
    return Math.exp(this.meanLog + this.spreadLog * z);
  }
}
