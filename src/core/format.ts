/** What stands in a report for a figure that is not known. */
export const UNKNOWN = '-';

/** A number rounded to so many significant digits. */
export const toDigits = (value: number, digits: number): number => Number(value.toPrecision(digits));

/** Drops the noise of floating-point arithmetic, so that 0.7 × 1000 is 700. */
export const tidy = (value: number): number => toDigits(value, 12);

/** A time for people, to three digits: `529ms`, `1.48s`, `3m22s`. A flag or a design file accepts it back. */
export function formatMs(ms: number | null): string {
  if (ms === null) return UNKNOWN;
  if (ms < 0) return `-${formatMs(-ms)}`;
  if (ms < 10) return `${toDigits(ms, 2)}ms`;
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 119_500) return `${toDigits(ms / 1000, 3)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.round(seconds / 60);
  const hours = Math.round(minutes / 60);
  if (seconds < 3600) return inTwoUnits(seconds, 60, 'm', 's');
  return hours < 48 ? inTwoUnits(minutes, 60, 'h', 'm') : inTwoUnits(hours, 24, 'd', 'h');
}

function inTwoUnits(count: number, perLarge: number, large: string, small: string): string {
  const rest = count % perLarge;
  return `${Math.floor(count / perLarge)}${large}${rest === 0 ? '' : `${rest}${small}`}`;
}

/** A time to be read beside a limit. Where rounding would make the two look equal, it gets more digits. */
export function formatMsBeside(ms: number, limitMs: number): string {
  if (ms === limitMs || formatMs(ms) !== formatMs(limitMs)) return formatMs(ms);
  const [seconds, limitSeconds] = [ms / 1000, limitMs / 1000];
  const decimals =
    ms < 10_000 ? undefined : [1, 2, 3].find((count) => seconds.toFixed(count) !== limitSeconds.toFixed(count));
  return decimals ? `${Number(seconds.toFixed(decimals))}s` : `${Number(ms.toFixed(3))}ms`;
}

/** A share of 0 to 1 as a percentage. Only 0 gives `0%` and only 1 gives `100%`. */
export function formatShare(share: number | null): string {
  if (share === null) return UNKNOWN;
  const percent = share * 100;
  if (percent > 0 && percent < 0.1) return '<0.1%';
  if (percent > 99 && percent < 100) return `${Math.floor(percent * 10) / 10}%`;
  return `${Math.abs(percent) < 10 ? toDigits(percent, 2) : Math.round(percent)}%`;
}

export function formatUsd(usd: number | null): string {
  if (usd === null) return UNKNOWN;
  return `$${usd === 0 || Math.abs(usd) >= 1 ? usd.toFixed(2) : toDigits(usd, 3)}`;
}

/** A cost and its limit, with more digits where rounding would make them look equal. */
export function usdAndLimit(usd: number | null, limitUsd: number | null): string[] {
  const looksEqual = usd !== limitUsd && formatUsd(usd) === formatUsd(limitUsd);
  return [usd, limitUsd].map((one) => (looksEqual ? `$${toDigits(Number(one), 7)}` : formatUsd(one)));
}

/** A count with thousands commas, whatever the locale. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?<!\.\d*)(?=(\d{3})+(?!\d))/g, ',');
}

/** `1 run`, `2,488 runs`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** `a, b and c`; past `most` items the rest are counted. */
export function listed(items: readonly string[], most = 8): string {
  const shown = items.length > most ? [...items.slice(0, most), `${formatCount(items.length - most)} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

/** At most `most` characters, the last of them an ellipsis if any were cut. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  const characters = [...text.slice(0, 2 * most + 2)];
  return characters.length <= most ? text : `${characters.slice(0, most - 1).join('')}…`;
}

/** The user's text inside a message. */
export function quote(text: string): string {
  return `"${clip(text, 60)}"`;
}

/** The user's text as one word of a command to paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** One line with no control character and no change of writing direction: safe to show anywhere, once escaped. */
export function printable(text: string): string {
  return text.replace(/[\t\n\r\u2028\u2029]/g, ' ').replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\ufffe\uffff]/gu, '\ufffd');
}

/** CI runners obey `::error::` at the start of a line of their log, and `##[error]` or `##vso[…]` anywhere in it. */
export function inertLog(text: string): string {
  return text.replace(/^([^\S\n]*):(?=:)/gm, '$1\ufffd').replace(/##(?=(vso)?\[)/g, '#\ufffd');
}

/** A time and its limit, both in full where rounding would make them look equal. */
export function timeAndLimit(ms: number | null, limitMs: number | null): [time: string, limit: string] {
  if (ms === null || limitMs === null) return [formatMs(ms), formatMs(limitMs)];
  return [formatMsBeside(ms, limitMs), formatMsBeside(limitMs, ms)];
}

/** Changes as they are typed after `--try`. They are never cut short. */
export const changesText = (changes: readonly string[]): string =>
  listed(
    changes.map((change) => `"${change}"`),
    changes.length,
  );

/** A character as JSON and YAML escape it: `\u001b`. */
export const unicodeEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** To a billionth of a dollar, so that the order in which costs were added does not show. */
export function roundUsd(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}

/** A relative change with its sign: `+31%`. */
export function changeText(change: number | null): string {
  return change === null ? UNKNOWN : `${change > 0 ? '+' : ''}${formatShare(change)}`;
}
