/** Adds an item to the list under a key, and starts that list if there is none. */
export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** What `Map.groupBy` does, which Node 20 lacks. Keys and items keep their order. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

export function sumOf<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let sum = 0;
  for (const item of items) sum += amountOf(item);
  return sum;
}

/** The different names of some items, in their order. */
export function namesOf(items: readonly { name: string }[]): string[] {
  return [...new Set(items.map(({ name }) => name))];
}

/** An order of names that does not depend on the locale. */
export function byText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** Some lists of numbers, one after another in a new array. */
export function joined(parts: readonly ArrayLike<number>[]): Float64Array {
  const all = new Float64Array(sumOf(parts, (part) => part.length));
  let at = 0;
  for (const part of parts) {
    all.set(part, at);
    at += part.length;
  }
  return all;
}
