import { parseDuration, writeDuration } from '../../core/duration.js';
import type { ChangeArgument } from './change.js';

export const NOTHING: ChangeArgument = { usage: '', pattern: /^(.+)$/s, parse: () => 0, print: () => '' };

export const DURATION: ChangeArgument = {
  usage: 'TIME',
  pattern: /^(.*\S)\s+([-\d.][\w.,]*(?: [a-z]+)?)$/is,
  parse: (text) => parseDuration(text, 'the time') || { problem: 'leaves no time at all' },
  print: ({ amount }) => writeDuration(amount),
};

export const SHARE: ChangeArgument = {
  usage: 'N%',
  pattern: /^(.*\S)\s+([-\d.]+ ?%?)$/s,
  parse(text): number | { problem: string } {
    const percent = Number(text.replace('%', ''));
    return text.endsWith('%') && percent >= 0 && percent <= 100
      ? percent
      : { problem: 'needs a share from 0% to 100%' };
  },
  print: ({ amount }) => `${amount}%`,
};

export const COUNT: ChangeArgument = {
  usage: 'N',
  pattern: /^(.*\S)\s+([-\d.]+)$/s,
  parse(text): number | { problem: string } {
    const count = Number(text);
    return Number.isSafeInteger(count) && count >= 0 ? count : { problem: 'needs a whole number' };
  },
  print: ({ amount }) => String(amount),
};

export const PROVIDERS: ChangeArgument = {
  usage: 'A,B,C',
  pattern: /^(.+\s.+)$/s,
  parse: () => 0,
  print: ({ names }, spell) => names.map(spell).join(','),
  names: 'providers',
};

export const MODEL: ChangeArgument = { ...PROVIDERS, usage: 'MODEL', names: 'model' };
