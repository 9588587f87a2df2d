import type { Job } from './read-ahead.js';

/** Every thread is offered every job, in order. The first to claim it reads it. */
export interface Offer<Some extends Job = Job> {
  id: number;
  job: Some;
}

export function claim(unclaimed: Int32Array, id: number): boolean {
  return Atomics.compareExchange(unclaimed, 0, id, id + 1) === id;
}
