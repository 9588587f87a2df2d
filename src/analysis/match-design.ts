import type { CallTable, Names } from '../core/call-table.js';
import { type Attempts, type Flow, type Ladder, type Rung, type Step, stepsOf } from '../core/design.js';
import { groupBy } from '../core/lists.js';
import { oncePer } from '../core/once.js';
import { divide } from '../design/division.js';

/** A name as it is compared: a design's `Search` is a ledger's `search`. */
export const foldName = (name: string): string => name.trim().normalize('NFC').toLowerCase();

/** Finds items by name. The same spelling wins over another letter case, and the first item over a later one. */
export function byName<Item>(
  items: Iterable<Item>,
  nameOf: (item: Item) => string,
): (name: string) => Item | undefined {
  const [exact, folded] = [new Map<string, Item>(), new Map<string, Item>()];
  for (const item of items) {
    const name = nameOf(item);
    if (!exact.has(name)) exact.set(name, item);
    if (!folded.has(foldName(name))) folded.set(foldName(name), item);
  }
  return (name) => exact.get(name) ?? folded.get(foldName(name));
}

/** A column's codes by folded name. It is built once, however many flows ask. */
const codesByName = oncePer((names: Names) =>
  groupBy(Array(names.size).keys(), (code) => foldName(names.nameOf(code))),
);

/** The codes under which a column has a name, in any letter case. The same spelling comes first. */
export function codesNamed(names: Names | undefined, name: string): number[] {
  if (!names) return [];
  const isExact = (code: number): number => Number(names.nameOf(code) === name);
  return (codesByName(names).get(foldName(name)) ?? []).toSorted((a, b) => isExact(b) - isExact(a));
}

/** One flow of a design, matched to the names of a ledger. Codes are those of the call table's columns. */
export interface DesignMatch {
  /** The design's step for a name of the ledger. Of a step that stands twice, the one with the larger line item. */
  stepNamed(name: string): Step | undefined;
  stepOf(stepCode: number): Step | undefined;
  /** What the design says of a provider's attempts in a step: its rung's, or without a ladder the step's own. */
  attemptsOf(stepCode: number, providerCode: number): Attempts | undefined;
}

/** The one place where a design's steps and rungs meet a ledger's. It costs time in proportion to the flow's steps. */
export function matchDesign(flow: Flow, { step, provider }: Pick<CallTable, 'step' | 'provider'>): DesignMatch {
  const stepNamed = byName(
    stepsOf(flow.steps).sort((a, b) => (b.budgetMs ?? 0) - (a.budgetMs ?? 0)),
    ({ name }) => name,
  );
  const stepOf = (code: number): Step | undefined => stepNamed(step.names.nameOf(code));
  return {
    stepNamed,
    stepOf,
    attemptsOf: (stepCode, providerCode) => attemptsNamed(stepOf(stepCode), provider?.names.nameOf(providerCode) ?? ''),
  };
}

/** What a step says of the attempts of a provider, named as the ledger names it. */
export function attemptsNamed(step: Step | undefined, provider: string): Attempts | undefined {
  return step?.ladder ? rungNamed(step.ladder, provider) : step;
}

/** The rung that a ledger's provider stands for: by its own name, by a model of its group, or without the `@deployment`. */
export function rungNamed({ rungs }: Ladder, provider: string): Rung | undefined {
  const names = [
    ...rungs.map((rung) => ({ name: rung.provider, rung })),
    ...rungs.flatMap((rung) => (rung.aliases ?? []).map((name) => ({ name, rung }))),
  ];
  const find = byName(names, ({ name }) => name);
  return (find(provider) ?? find(provider.replace(/@[^@]*$/, '')))?.rung;
}

/**
 * The ledger's model steps that a design does not name. A trace names a model's step after its graph node or sub-agent
 * where it has one, so these are likely what the design means by a model step that the ledger lacks.
 */
export function unnamedModelSteps(flow: Flow, measured: readonly { name: string; kind: string }[]): string[] {
  const named = new Set(stepsOf(flow.steps).map(({ name }) => foldName(name)));
  return measured.filter(({ name, kind }) => kind === 'model' && !named.has(foldName(name))).map(({ name }) => name);
}

/** The line item for one call of a step, by the ledger's name for it. A name that stands twice in a design gets the larger. */
export function lineItemsByName(flow: Flow): (name: string) => number | undefined {
  const { lineItemsMs } = divide(flow);
  const steps = stepsOf(flow.steps).sort((a, b) => (lineItemsMs.get(b) ?? 0) - (lineItemsMs.get(a) ?? 0));
  const stepNamed = byName(steps, ({ name }) => name);
  return (name) => {
    const step = stepNamed(name);
    return step && lineItemsMs.get(step);
  };
}
