import type { Names } from '../../core/call-table.js';

/** The names of a column, with room for more. Names that differ only in letter case are one. */
export class NameList implements Names {
  private readonly names: string[];
  private readonly codes: Map<string, number>;

  constructor(existing?: Names) {
    this.names = Array.from({ length: existing?.size ?? 1 }, (_, code) => existing?.nameOf(code) ?? '');
    this.codes = new Map(this.names.map((name, code) => [name.toLowerCase(), code]));
  }

  get size(): number {
    return this.names.length;
  }

  nameOf(code: number): string {
    return this.names[code];
  }

  codeOf(name: string): number {
    const key = name.toLowerCase();
    const code = this.codes.get(key) ?? this.names.push(name) - 1;
    this.codes.set(key, code);
    return code;
  }
}
