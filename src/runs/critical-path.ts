import { sortItems } from './ordering.js';

/** Stretches of time, in order of start. */
export interface Spans {
  count: number;
  startMs: Float64Array;
  endMs: Float64Array;
}

/** Whether one thing ran after another. Timestamps in whole milliseconds can fake an overlap of less than one. */
export function follows(startMs: number, earlierStartMs: number, earlierEndMs: number): boolean {
  const overlapMs = earlierEndMs - startMs;
  return overlapMs <= 0.001 || (overlapMs < 0.999 && overlapMs < (earlierEndMs - earlierStartMs) / 2);
}

/** Works out what waited for what among the spans of one run. It reuses its memory from run to run. */
export class CriticalPath {
  /** For each span, how many of `byEnd` it follows. The last of those is the one that it waited for. */
  readonly followed: Int32Array;
  /** The spans in order of end. */
  readonly byEnd: Int32Array;
  /** For each span, the time that `attribute` gave it. */
  readonly givenMs: Float64Array;
  private readonly heaviest: Float64Array;
  private readonly heaviestUpTo: Float64Array;
  private readonly lastToFirst: Int32Array;

  constructor(
    private readonly spans: Spans,
    capacity: number,
  ) {
    this.followed = new Int32Array(capacity);
    this.byEnd = new Int32Array(capacity);
    this.givenMs = new Float64Array(capacity);
    this.heaviest = new Float64Array(capacity);
    this.heaviestUpTo = new Float64Array(capacity + 1);
    this.lastToFirst = new Int32Array(capacity);
  }

  private readonly compareEnds = (a: number, b: number): number => this.spans.endMs[a] - this.spans.endMs[b];

  /** Call this whenever the spans have changed. */
  link(): void {
    const { count, startMs, endMs } = this.spans;
    const { byEnd, followed } = this;
    for (let i = 0; i < count; i++) byEnd[i] = i;
    sortItems(byEnd, count, this.compareEnds);
    for (let i = 0, ended = 0; i < count; i++) {
      while (byEnd[ended] < i && follows(startMs[i], startMs[byEnd[ended]], endMs[byEnd[ended]])) ended++;
      followed[i] = ended;
    }
  }

  /** The greatest total weight of spans that ran one after another. With weights of 1 that is the depth. */
  heaviestChain(weights: Float64Array): number {
    const { byEnd, followed, heaviest, heaviestUpTo } = this;
    let greatest = 0;
    for (let i = 0, ended = 0; i < this.spans.count; i++) {
      for (; ended < followed[i]; ended++)
        heaviestUpTo[ended + 1] = Math.max(heaviestUpTo[ended], heaviest[byEnd[ended]]);
      heaviest[i] = heaviestUpTo[ended] + weights[i];
      greatest = Math.max(greatest, heaviest[i]);
    }
    return greatest;
  }

  /** The spans that the run waited for. */
  path(): Set<number> {
    return new Set(this.lastToFirst.subarray(0, this.trace()));
  }

  /** Gives each busy instant to one span: the one on the path, else the running one that ends last. */
  attribute(): void {
    const { count, startMs, endMs } = this.spans;
    const { givenMs, lastToFirst } = this;
    let nowMs = Number.NEGATIVE_INFINITY;
    let longest = 0;
    for (let span = 0, left = this.trace(); span < count; span++) {
      givenMs[span] = 0;
      if (left === 0) continue;
      const untilMs = Math.min(startMs[span], endMs[longest]);
      if (span > 0 && untilMs > nowMs) givenMs[longest] += untilMs - nowMs;
      nowMs = Math.max(nowMs, startMs[span]);
      if (endMs[span] > endMs[longest]) longest = span;
      if (span !== lastToFirst[left - 1]) continue;
      left--;
      if (endMs[span] > nowMs) givenMs[span] += endMs[span] - nowMs;
      nowMs = Math.max(nowMs, endMs[span]);
    }
  }

  /** Goes from the span that ends last back through those that each waited for, and gives their number. */
  private trace(): number {
    const { byEnd, followed, lastToFirst } = this;
    let length = 0;
    for (let ended = this.spans.count; ended > 0; ended = followed[byEnd[ended - 1]])
      lastToFirst[length++] = byEnd[ended - 1];
    return length;
  }
}
