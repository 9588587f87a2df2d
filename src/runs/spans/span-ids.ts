import { type CallTable, Clock, Kind, locationOf, Mark, NUMBER_COLUMNS, TEXT_COLUMNS } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { InputError } from '../../core/input-error.js';
import { ignore } from '../rows/columns.js';
import { isBareEnd } from '../rows/timestamps.js';

/** Finds the row of each span id within the run at hand, and merges rows that share one. */
export class SpanIndex {
  private readonly rowOfSpan: Int32Array;
  /** Span ids need only be unique in their run, so each entry says for which run it holds. */
  private readonly runOfSpan: Int32Array;
  private run = 0;

  constructor(
    private readonly rows: CallTable,
    private readonly spans: Int32Array,
    spanCount: number,
  ) {
    this.rowOfSpan = new Int32Array(spanCount);
    this.runOfSpan = new Int32Array(spanCount);
  }

  /** Indexes the next run. Leaves a row for each span at the start of `members`, and gives their number. */
  load(members: Int32Array, count: number): number {
    const { spans, rowOfSpan, runOfSpan, rows } = this;
    const run = ++this.run;
    let kept = 0;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      const span = spans[row];
      if (span !== 0 && runOfSpan[span] === run) {
        merge(rows, rowOfSpan[span], row);
        ignore(rows, row, 'duplicate');
        continue;
      }
      runOfSpan[span] = run;
      rowOfSpan[span] = row;
      members[kept++] = row;
    }
    return kept;
  }

  /** -1 if the span is not in this run. */
  rowOf(span: number): number {
    return span !== 0 && this.runOfSpan[span] === this.run ? this.rowOfSpan[span] : -1;
  }
}

/** Two copies of a span, or its start and its end, become the row `into`. */
function merge(rows: CallTable, into: number, from: number): void {
  const { kind, status, marks, step, frameName } = rows;
  const [opening, closing] = hasStart(rows, from) && !hasStart(rows, into) ? [from, into] : [into, from];
  const named = kind[opening] === Kind.Other ? closing : opening;
  mergeTimes(rows, into, opening, closing);
  kind[into] = kind[named];
  step.codes[into] = step.codes[named];
  if (frameName) frameName.codes[into] = frameName.codes[named];
  status[into] = Math.max(status[into], status[from]);
  const isStillRunning = marks[into] & marks[from] & Mark.Running;
  marks[into] = ((marks[into] | marks[from]) & ~Mark.Running) | isStillRunning;
  for (const name of NUMBER_COLUMNS) {
    const values = rows[name];
    if (!values || name === 'startMs' || name === 'endMs') continue;
    if (name === 'conditionsMet') values[into] = (values[into] || 0) | (values[from] || 0);
    else if (Number.isNaN(values[into]) || values[from] > values[into]) values[into] = values[from];
  }
  for (const name of TEXT_COLUMNS) {
    const codes = rows[name]?.codes;
    if (codes) codes[into] ||= codes[from];
  }
}

const hasStart = (rows: CallTable, row: number): boolean =>
  rows.startMs !== null && !Number.isNaN(rows.startMs[row]) && !isBareEnd(rows, row);

/** The span is as long as the longer of its two rows, or if neither has a length, lasts from the one to the other. */
function mergeTimes(rows: CallTable, into: number, opening: number, closing: number): void {
  const { clock, latencyMs, startMs, endMs } = rows;
  const longer = Number.isNaN(latencyMs[opening]) || latencyMs[closing] > latencyMs[opening] ? closing : opening;
  const timed = hasStart(rows, longer) ? longer : opening;
  let lengthMs = latencyMs[longer];
  if (startMs && Number.isNaN(lengthMs) && hasStart(rows, opening) && isBareEnd(rows, closing)) {
    lengthMs = roundMs(startMs[closing] - startMs[opening]);
    clock[opening] &= Clock.Zoneless;
    if (lengthMs < 0) {
      throw new InputError('this span ends before it starts', 'Correct or remove it.', locationOf(rows, closing));
    }
  }
  latencyMs[into] = lengthMs;
  clock[into] = clock[timed];
  if (startMs) startMs[into] = startMs[timed];
  if (endMs) endMs[into] = endMs[timed];
}
