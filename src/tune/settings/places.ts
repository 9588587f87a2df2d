import { attemptsNamed, foldName, rungNamed } from '../../analysis/match-design.js';
import { type Origin, type Step, stepsOf } from '../../core/design.js';
import { listed, quote } from '../../core/format.js';
import { addTo } from '../../core/lists.js';
import { type Change, keyOf } from '../changes/change.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { RecordedStep } from '../replay/recorded-step.js';
import { FILE_FORMATS, lackingKeys } from './formats.js';
import { type StepSettings, settingsOf } from './step-settings.js';

/** Why a file cannot carry out a change, and what to do instead. */
interface Refusal {
  problem: string;
  fix: string;
}

/** A design may name a step more than once. */
export function designedSteps({ whole }: RecordedFlow, { name }: RecordedStep): Step[] {
  return stepsOf(whole.flow.steps).filter((step) => foldName(step.name) === foldName(name));
}

/** Where the limits of a provider in a step stand in the files. */
export function originsOf(flow: RecordedFlow, step: RecordedStep, provider: string): Origin[] {
  return designedSteps(flow, step).flatMap((designed) => attemptsNamed(designed, provider)?.origin ?? []);
}

export function refusalOf(flow: RecordedFlow, change: Change): Refusal | null {
  const [settings] = settingsOf(flow, [change]);
  if (!settings)
    return { problem: 'no file of settings can carry it out', fix: "Make that change in the agent's code." };
  const { step, limits, isRearranged } = settings;
  const designed = designedSteps(flow, step);
  if (designed.length === 0) {
    const fix = `Add it to the steps of the flow, like - { ${step.kind}: ${step.name} }.`;
    return { problem: `the design has no step ${quote(step.name)}`, fix };
  }
  // On a step without a ladder, a limit would cut off the fallbacks too.
  if (step.ladder.length > 1 && designed.some(({ ladder }) => !ladder)) return missingLadder(step);
  for (const [provider, own] of limits) {
    const origins = originsOf(flow, step, provider);
    if (origins.length === 0) return missingRung(step, provider);
    const lacking = origins.flatMap(({ format }) => lackingKeys(own, FILE_FORMATS[format]));
    if (lacking.length > 0) return { problem: `LiteLLM has no ${listed(lacking)}`, fix: 'Try a timeout with a retry.' };
  }
  return isRearranged ? rearrangingRefusal(settings, designed) : null;
}

function rearrangingRefusal({ step, order }: StepSettings, designed: readonly Step[]): Refusal | null {
  for (const { ladder } of designed) {
    if (!ladder) return missingLadder(step);
    if (!ladder.origin) {
      const fix = "Change `fallbacks` in LiteLLM's configuration, and the model that the agent asks for.";
      return { problem: 'the order of a gateway is also up to its callers', fix };
    }
    const missing = order.find((provider) => !rungNamed(ladder, provider));
    if (missing !== undefined) return missingRung(step, missing);
  }
  return null;
}

function missingLadder({ name }: RecordedStep): Refusal {
  return { problem: `the design gives ${quote(name)} no ladder`, fix: 'List its rungs under `ladders`.' };
}

function missingRung({ name }: RecordedStep, provider: string): Refusal {
  return { problem: `the ladder of ${quote(name)} has no rung ${quote(provider)}`, fix: 'Add the rung to the design.' };
}

/** Steps that name one ladder, and ladders that have one model group, share their settings. */
export class SharedSettings {
  /** By place in a file: the providers of the ledger's steps whose limits stand there. */
  private readonly users = new Map<string, { flow: RecordedFlow; step: RecordedStep; provider: string }[]>();

  /** The places that hold limits of a tool which is not `repeatable`, whether or not the ledger shows it. */
  private readonly unrepeatable = new Set<string>();

  constructor(flows: readonly RecordedFlow[]) {
    for (const flow of flows) {
      for (const step of stepsOf(flow.whole.flow.steps)) {
        if (step.kind !== 'tool' || step.repeatable) continue;
        for (const place of (step.ladder?.rungs ?? [step]).flatMap(({ origin }) => origin?.places ?? []))
          this.unrepeatable.add(JSON.stringify(place));
      }
      for (const step of flow.steps.values()) {
        for (const { provider } of step.designed ? step.rungs : []) {
          for (const place of placesOf(flow, step, provider)) {
            addTo(this.users, place, { flow, step, provider });
          }
        }
      }
    }
  }

  /** Whether these changes, once written, would repeat a tool that is not `repeatable`. */
  repeatsTool(flow: RecordedFlow, changes: readonly Change[]): boolean {
    return settingsOf(flow, changes).some(({ step, limits }) =>
      [...limits].some(
        ([provider, { hedgeMs, retries }]) =>
          Boolean(hedgeMs || retries) && placesOf(flow, step, provider).some((place) => this.unrepeatable.has(place)),
      ),
    );
  }

  /** What else changes, in this flow or another, once these changes are written. */
  implied(flow: RecordedFlow, changes: readonly Change[]): { flow: RecordedFlow; change: Change }[] {
    const found = new Map<string, { flow: RecordedFlow; change: Change }>();
    for (const change of changes) {
      const step = flow.steps.get(change.step);
      const named = change.names[0] ?? change.provider;
      const rungs = step?.rungs.filter(({ provider }) => named === null || provider === named) ?? [];
      const places = rungs.flatMap(({ provider }) => (step ? placesOf(flow, step, provider) : []));
      for (const user of places.flatMap((place) => this.users.get(place) ?? [])) {
        if (user.step === step && (named === null || named === user.provider)) continue;
        const other = { ...change, step: user.step.name, provider: change.names.length > 0 ? null : user.provider };
        found.set(user.flow.whole.flow.name + keyOf(other), { flow: user.flow, change: other });
      }
    }
    return [...found.values()];
  }
}

function placesOf(flow: RecordedFlow, step: RecordedStep, provider: string): string[] {
  return originsOf(flow, step, provider).flatMap(({ places }) => places.map((place) => JSON.stringify(place)));
}
