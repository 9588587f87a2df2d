import type { Limits } from '../../design/ladder-rules.js';
import { type Change, generalFirst, type LimitKey, type StepEditor } from '../changes/change.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { RecordedStep } from '../replay/recorded-step.js';

export type NewLimits = Pick<Limits, LimitKey>;

/** What some changes set in one step, by the providers' names in the ledger. */
export class StepSettings implements StepEditor {
  readonly limits = new Map<string, NewLimits>();
  readonly removed: string[] = [];
  /** The providers that move to the front. */
  order: string[] = [];

  constructor(readonly step: RecordedStep) {}

  set(provider: string | null, key: LimitKey, value: number): void {
    for (const name of provider === null ? this.step.rungs.map((rung) => rung.provider) : [provider]) {
      this.limits.set(name, { ...this.limits.get(name), [key]: value });
    }
  }

  remove(provider: string): void {
    this.removed.push(provider);
  }

  reorder(providers: string[]): void {
    this.order = providers;
  }

  get isRearranged(): boolean {
    return this.removed.length + this.order.length > 0;
  }

  /** The providers that the ledger shows and that are left, in their new order. */
  get providers(): string[] {
    const all = new Set([...this.order, ...this.step.rungs.map(({ provider }) => provider)]);
    return [...all].filter((provider) => !this.removed.includes(provider));
  }
}

/** The settings that some changes come to, step by step. Changes that no file can carry out are left out. */
export function settingsOf({ steps }: RecordedFlow, changes: readonly Change[]): StepSettings[] {
  const byStep = new Map<string, StepSettings>();
  for (const change of generalFirst(changes)) {
    const step = steps.get(change.step);
    if (!step || !change.definition.write) continue;
    const settings = byStep.get(step.name) ?? new StepSettings(step);
    byStep.set(step.name, settings);
    change.definition.write(settings, change);
  }
  return [...byStep.values()];
}
