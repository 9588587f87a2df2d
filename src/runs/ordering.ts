/** Items by group: group `g` holds `order[bounds[g]]` up to `order[bounds[g + 1]]`, exclusive. */
export interface Groups {
  /** Null where the items already stand in that order. */
  order: Int32Array | null;
  bounds: Int32Array;
}

/** A stable counting sort of the indexes of `keys`, each of which is below `keyCount`. */
export function groupByKey(keys: Int32Array, keyCount: number): Groups {
  const bounds = new Int32Array(keyCount + 1);
  if (boundsIfOrdered(keys, bounds)) return { bounds, order: null };
  countUp(keys, bounds.fill(0));
  return { bounds, order: scatter(keys, bounds.slice()) };
}

function boundsIfOrdered(keys: Int32Array, bounds: Int32Array): boolean {
  let key = 0;
  for (let i = 0; i < keys.length; i++) {
    if (keys[i] === key) continue;
    if (keys[i] < key) return false;
    while (key < keys[i]) bounds[++key] = i;
  }
  bounds.fill(keys.length, key + 1);
  return true;
}

function countUp(keys: Int32Array, bounds: Int32Array): void {
  for (let i = 0; i < keys.length; i++) bounds[keys[i] + 1]++;
  for (let key = 1; key < bounds.length; key++) bounds[key] += bounds[key - 1];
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

/** A group's items. The array is not to be changed, since it may be a part of `order`. */
export function itemsOf(groups: Groups, group: number): Int32Array {
  const { order, bounds } = groups;
  if (order !== null) return order.subarray(bounds[group], bounds[group + 1]);
  const items = new Int32Array(bounds[group + 1] - bounds[group]);
  copyGroup(groups, group, items);
  return items;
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
