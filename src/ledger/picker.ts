import { Ascii } from './ascii.js';
import type { Cells } from './cells.js';
import type { Column, Columns } from './field-names.js';

/** What a row's cells are used as. */
export enum Slot {
  Latency,
  Start,
  End,
  Timestamp,
  Ttft,
  FirstToken,
  Timeout,
  Cost,
  Step,
  Provider,
  Model,
  Tool,
  Run,
  Flow,
  Call,
  Span,
  Parent,
  Source,
}

export enum Cell {
  /** What `picked` holds for a slot that the row has no value for. */
  None = -1,
}

/** For each slot, finds the best of its columns that has a value in the row at hand. */
export class Picker {
  /** By slot, a cell. */
  readonly picked: Int32Array = new Int32Array(Slot.Source + 1).fill(Cell.None);
  /** Pairs of a slot and a cell. A slot's best cell comes first and has the slot's bits flipped, to mark the start. */
  private readonly plan: Int32Array;

  constructor(columns: Columns) {
    const { step, model, provider } = columns;
    const bySlot: Record<Slot, Column[]> = {
      [Slot.Latency]: columns.latency,
      [Slot.Start]: columns.start,
      [Slot.End]: columns.end,
      [Slot.Timestamp]: columns.timestamp,
      [Slot.Ttft]: columns.ttft,
      [Slot.FirstToken]: columns.firstToken,
      [Slot.Timeout]: columns.timeout,
      [Slot.Cost]: columns.cost,
      [Slot.Step]: step,
      [Slot.Provider]: provider,
      [Slot.Model]: model,
      [Slot.Tool]: columns.tool,
      [Slot.Run]: columns.run,
      [Slot.Flow]: columns.flow,
      [Slot.Call]: columns.call,
      [Slot.Span]: columns.span,
      [Slot.Parent]: columns.parent,
      [Slot.Source]: columns.source,
    };
    const pairs = Object.values(bySlot).flatMap((list, slot) =>
      list.flatMap(({ cell }, i) => [i === 0 ? ~slot : slot, cell]),
    );
    this.plan = Int32Array.from(pairs);
  }

  pick(cells: Cells): Int32Array {
    const { plan, picked } = this;
    const { bytes, from, to } = cells;
    for (let i = 0; i < plan.length; i += 2) {
      const slot = plan[i];
      const cell = plan[i + 1];
      if (slot >= 0 && picked[slot] !== Cell.None) continue;
      const start = from[cell];
      const end = to[cell];
      // Nearly every cell needs no trimming, and is too long or starts too plainly to be a word for null.
      const first = bytes[start];
      const isPlain =
        end > start &&
        first > Ascii.Dash &&
        bytes[end - 1] > Ascii.Space &&
        (end - start > 4 || ((first | 0x20) !== Ascii.LowerN && first !== Ascii.Backslash));
      picked[slot < 0 ? ~slot : slot] = isPlain || cells.has(cell) ? cell : Cell.None;
    }
    return picked;
  }
}
