/** Bisects for the least whole number from `low` to `high` that `holds`; `high` if none below it does. */
export function leastWhole(low: number, high: number, holds: (value: number) => boolean): number {
  let from = low;
  let to = high;
  while (from < to) {
    const middle = Math.floor((from + to) / 2);
    if (holds(middle)) to = middle;
    else from = middle + 1;
  }
  return from;
}
