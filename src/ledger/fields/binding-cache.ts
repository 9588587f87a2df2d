import type { Dialect, JsonObject } from '../formats/dialects/dialect.js';
import type { Binding } from './binding.js';

const MOST_BINDINGS = 4096;

/** The key lists that go on from one, by their next key. */
class KeyTree {
  binding: Binding | null = null;
  private readonly branches = new Map<string, KeyTree>();
  private last: KeyTree | null = null;

  constructor(
    private readonly key = '',
    private readonly parent: KeyTree | null = null,
  ) {}

  branch(key: string): KeyTree {
    if (this.last !== null && this.last.key === key) return this.last;
    this.last = this.branches.get(key) ?? null;
    if (this.last === null) {
      this.last = new KeyTree(key, this);
      this.branches.set(key, this.last);
    }
    return this.last;
  }

  keys(): string[] {
    const keys: string[] = [];
    for (let tree: KeyTree = this; tree.parent !== null; tree = tree.parent) keys.push(tree.key);
    return keys.reverse();
  }
}

/** Makes the binding of each list of keys once. */
export class BindingCache {
  private readonly trees = new Map<Dialect | undefined, KeyTree>();
  private count = 0;

  constructor(private readonly create: (keys: readonly string[], dialect?: Dialect) => Binding) {}

  ofKeys(keys: readonly string[], dialect?: Dialect): Binding {
    let tree = this.rootOf(dialect);
    for (const key of keys) tree = tree.branch(key);
    return this.bindingAt(tree, dialect);
  }

  /** The same for the keys of a record that are defined, whose values it adds to `values`; null if one is an object or a list. */
  ofPlainRecord(record: JsonObject, dialect: Dialect | undefined, values: unknown[]): Binding | null {
    let tree = this.rootOf(dialect);
    for (const key in record) {
      const value = record[key];
      if (value === undefined) continue;
      if (typeof value === 'object' && value !== null) return null;
      tree = tree.branch(key);
      values.push(value);
    }
    return this.bindingAt(tree, dialect);
  }

  clear(): void {
    this.trees.clear();
    this.count = 0;
  }

  private rootOf(dialect: Dialect | undefined): KeyTree {
    if (this.count === MOST_BINDINGS) this.clear();
    let root = this.trees.get(dialect);
    if (!root) {
      root = new KeyTree();
      this.trees.set(dialect, root);
    }
    return root;
  }

  private bindingAt(tree: KeyTree, dialect: Dialect | undefined): Binding {
    if (tree.binding === null) {
      tree.binding = this.create(tree.keys(), dialect);
      this.count++;
    }
    return tree.binding;
  }
}
