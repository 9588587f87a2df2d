import type { Origin } from '../../core/design.js';
import { SECOND_MS, writeDuration } from '../../core/duration.js';
import type { LimitKey } from '../changes/change.js';
import type { NewLimits } from './step-settings.js';

/** How a kind of file, or a client's options, spell the limits. A limit that it cannot carry out has no key. */
export interface SettingsFormat {
  keys: Record<LimitKey, string | null>;
  time(ms: number): string | number;
}

export const inSeconds = (ms: number): number => Number((ms / SECOND_MS).toFixed(6));

export const FILE_FORMATS: Record<Origin['format'], SettingsFormat> = {
  design: {
    keys: { timeoutMs: 'timeout', firstTokenTimeoutMs: 'firstTokenTimeout', hedgeMs: 'hedge', retries: 'retries' },
    time: writeDuration,
  },
  litellm: {
    keys: { timeoutMs: 'timeout', firstTokenTimeoutMs: 'stream_timeout', hedgeMs: null, retries: 'num_retries' },
    time: inSeconds,
  },
};

export const entriesOf = (limits: NewLimits): [LimitKey, number][] => Object.entries(limits) as [LimitKey, number][];

/** Some limits under a format's own keys. */
export function spellLimits(limits: NewLimits, { keys, time }: SettingsFormat): Record<string, string | number> {
  const spelt = entriesOf(limits).flatMap(([key, value]) =>
    keys[key] === null ? [] : [[keys[key], key === 'retries' ? value : time(value)]],
  );
  return Object.fromEntries(spelt);
}

/** Those of some limits that a format has no key for, named as in a design. */
export function lackingKeys(limits: NewLimits, { keys }: SettingsFormat): string[] {
  return entriesOf(limits).flatMap(([key]) => (keys[key] === null ? (FILE_FORMATS.design.keys[key] ?? []) : []));
}
