/** Items by group: group `g` holds `order[bounds[g]]` up to `order[bounds[g + 1]]`, exclusive. */
export interface Groups {
  /** Null where the items already stand in that order. */
  order: Int32Array | null;
  bounds: Int32Array;
}

/** A stable counting sort of the indexes of `keys`, each of which is below `keyCount`. */
export function groupByKey(keys: Int32Array, keyCount: number): Groups {
  const bounds = new Int32Array(keyCount + 1);
  let isOrdered = true;
  for (let i = 0, previous = 0; i < keys.length; i++) {
    bounds[keys[i] + 1]++;
    if (keys[i] < previous) isOrdered = false;
    previous = keys[i];
  }
  for (let key = 0; key < keyCount; key++) bounds[key + 1] += bounds[key];
  return { bounds, order: isOrdered ? null : scatter(keys, bounds.slice()) };
}

function scatter(keys: Int32Array, next: Int32Array): Int32Array {
  const order = new Int32Array(keys.length);
  for (let i = 0; i < keys.length; i++) order[next[keys[i]]++] = i;
  return order;
}

/** Copies a group's items to the start of `into`, and gives their number. */
export function copyGroup({ order, bounds }: Groups, group: number, into: Int32Array): number {
  const from = bounds[group];
  const count = bounds[group + 1] - from;
  for (let i = 0; i < count; i++) into[i] = order === null ? from + i : order[from + i];
  return count;
}

/** The most items between two neighbouring bounds. */
export function largestGroup(bounds: Int32Array): number {
  let largest = 0;
  for (let i = 1; i < bounds.length; i++) largest = Math.max(largest, bounds[i] - bounds[i - 1]);
  return largest;
}

/** Sorts the first `count` items, stably. They are nearly always few or almost in order, where insertion is quickest. */
export function sortItems(items: Int32Array, count: number, compare: (a: number, b: number) => number): void {
  let movesLeft = 16 * count + 256;
  for (let i = 1; i < count && movesLeft > 0; i++) {
    const item = items[i];
    let at = i;
    for (; at > 0 && compare(items[at - 1], item) > 0; at--) items[at] = items[at - 1];
    items[at] = item;
    movesLeft -= i - at;
  }
  if (movesLeft <= 0) items.subarray(0, count).sort(compare);
}
