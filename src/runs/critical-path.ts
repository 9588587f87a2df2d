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
  /** For each span, the one that ended last among those that it follows; -1 if it follows none. */
  readonly predecessor: Int32Array;
  /** For each span, how many of `byEnd` it follows. */
  readonly followed: Int32Array;
  /** The spans in order of end. */
  readonly byEnd: Int32Array;
  private readonly heaviest: Float64Array;
  private readonly heaviestUpTo: Float64Array;

  constructor(
    private readonly spans: Spans,
    capacity: number,
  ) {
    this.predecessor = new Int32Array(capacity);
    this.followed = new Int32Array(capacity);
    this.byEnd = new Int32Array(capacity);
    this.heaviest = new Float64Array(capacity);
    this.heaviestUpTo = new Float64Array(capacity + 1);
  }

  private readonly compareEnds = (a: number, b: number): number => this.spans.endMs[a] - this.spans.endMs[b] || a - b;

  /** Call this whenever the spans have changed. */
  link(): void {
    const { count, startMs, endMs } = this.spans;
    const { byEnd, predecessor, followed } = this;
    for (let i = 0; i < count; i++) byEnd[i] = i;
    sortItems(byEnd, count, this.compareEnds);
    for (let i = 0, ended = 0; i < count; i++) {
      while (byEnd[ended] < i && follows(startMs[i], startMs[byEnd[ended]], endMs[byEnd[ended]])) ended++;
      followed[i] = ended;
      predecessor[i] = ended > 0 ? byEnd[ended - 1] : -1;
    }
  }

  /** The greatest total weight of spans that ran one after another. With weights of 1 that is the depth. */
  heaviestChain(weightOf: (span: number) => number): number {
    const { byEnd, followed, heaviest, heaviestUpTo } = this;
    let greatest = 0;
    for (let i = 0, ended = 0; i < this.spans.count; i++) {
      for (; ended < followed[i]; ended++)
        heaviestUpTo[ended + 1] = Math.max(heaviestUpTo[ended], heaviest[byEnd[ended]]);
      heaviest[i] = heaviestUpTo[ended] + weightOf(i);
      greatest = Math.max(greatest, heaviest[i]);
    }
    return greatest;
  }

  /** The spans that the run waited for, first to last: from the one that ends last, back through its predecessors. */
  path(): number[] {
    const path: number[] = [];
    for (
      let span = this.spans.count > 0 ? this.byEnd[this.spans.count - 1] : -1;
      span >= 0;
      span = this.predecessor[span]
    )
      path.push(span);
    return path.reverse();
  }

  /** Gives each busy instant to one span: the one on the path, else the running one that ends last. */
  attribute(give: (span: number, ms: number) => void): void {
    const { startMs, endMs } = this.spans;
    let [nowMs, next, longest] = [Number.NEGATIVE_INFINITY, 0, -1];
    for (const onPath of this.path()) {
      for (; next <= onPath; next++) {
        if (longest >= 0) {
          const untilMs = Math.min(startMs[next], endMs[longest]);
          if (untilMs > nowMs) give(longest, untilMs - nowMs);
        }
        nowMs = Math.max(nowMs, startMs[next]);
        if (longest < 0 || endMs[next] > endMs[longest]) longest = next;
      }
      if (endMs[onPath] > nowMs) give(onPath, endMs[onPath] - nowMs);
      nowMs = Math.max(nowMs, endMs[onPath]);
    }
  }
}
