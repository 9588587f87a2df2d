import { KIND_NAMES, Kind } from '../../core/call-table.js';
import type { Chunk } from '../table/chunk.js';
import type { Binding } from './binding.js';
import type { Choice } from './choices.js';

/** Gives a row of the chunk the ids and names that `cells` holds. With neither a step, a model nor a provider, it goes by its kind. */
export function writeNames({ ids, labels }: Binding, { texts: { step }, kind }: Chunk, row: number): void {
  // One loop with a flag for both would cost a large ledger about 3% of its time.
  for (let i = 0; i < ids.length; i++) {
    const { into } = ids[i];
    let code = 0;
    for (let choice: Choice | null = ids[i].choice; choice !== null && code === 0; choice = choice.next)
      code = into.pool.internRepeated(choice.cell) | 0;
    into.codes[row] = code;
  }
  for (let i = 0; i < labels.length; i++) {
    const { into } = labels[i];
    let code = 0;
    for (let choice: Choice | null = labels[i].choice; choice !== null && code === 0; choice = choice.next)
      code = into.pool.internCommon(choice.cell) | 0;
    into.codes[row] = code;
  }
  step.codes[row] ||= step.pool.internKnown(KIND_NAMES[kind[row] > Kind.Queue ? Kind.Tool : kind[row]]);
}
