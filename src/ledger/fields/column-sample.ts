/** What the first rows of a file show of its columns. A name may promise a latency where the values are something else. */
import { EARLIEST_DATE_MS, msInUnit, SECOND_MS } from '../../core/duration.js';
import { LATEST_DATE_MS, type Notation } from '../scan/row.js';
import type { ColumnContent, LatencyDoubts } from '../table/read-log.js';
import { type ColumnOptions, resolveColumns, type SourceColumn, splitUnit } from './field-names.js';
import { writtenDuration } from './values/durations.js';
import { otherInstant } from './values/instants.js';

const LATENCY_LIKE = /laten|durat|elaps|took|time(?!stamp|out|zone)|sec|milli/i;
const LATENCY_WORD = /laten|durat|elaps|took/i;
const LABEL = /^(?!(true|false)$)(?!.*[\da-f]{8})\p{L}[^\s]{1,47}$/iu;
const NO_VALUE = /^(null|none|nan|na|n\/a|nat|-|\\n|)$/i;
/** Fewer equal values may be chance. */
const FEWEST_SETTINGS = 10;
/** Only the kind of a value matters here, so any way to settle a doubtful one will do. */
const ANY_NOTATION: Notation = { point: 'decimal', comma: 'decimal', dateOrder: 'dmy' };

export type ColumnSample = Map<string, ColumnContent>;

export function sampleColumns(
  rows: readonly { keys: readonly string[]; values: readonly unknown[] }[],
  { unit }: ColumnOptions,
): ColumnSample {
  const texts = new Map<string, string[]>();
  for (const { keys, values } of rows) {
    for (const [cell, key] of keys.entries()) {
      const text = Array.isArray(values[cell])
        ? '[]'
        : String(values[cell] ?? '')
            .slice(0, 101)
            .trim();
      const column = texts.get(key) ?? [];
      texts.set(key, column);
      if (!NO_VALUE.test(text)) column.push(text);
    }
  }
  const givenUnitMs = msInUnit(unit);
  return new Map([...texts].map(([key, some]) => [key, contentOf(key, some, splitUnit(key).unitMs || givenUnitMs)]));
}

function contentOf(key: string, texts: readonly string[], unitMs: number): ColumnContent {
  if (texts.length === 0) return 'empty';
  const [first] = texts;
  const durationOf = (text: string): ReturnType<typeof writtenDuration> => writtenDuration(text, ANY_NOTATION);
  const isDate = (text: string): boolean => {
    const { amount } = durationOf(text);
    if (Number.isNaN(amount)) return otherInstant(text, ANY_NOTATION, 0, 0) >= 0;
    if (unitMs > 0) return amount * unitMs >= EARLIEST_DATE_MS && amount * unitMs < LATEST_DATE_MS;
    // Nanoseconds of latency may look like a date in seconds, but they are not all alike in their first digits.
    return (
      otherInstant(text, ANY_NOTATION, 0, 0) >= 0 &&
      text.slice(0, 3) === first.slice(0, 3) &&
      (texts.length > 2 || !LATENCY_WORD.test(key))
    );
  };
  if (texts.every(isDate)) return 'date';
  const { amount, unitMs: ownUnitMs } = durationOf(first);
  if (!(amount >= 0)) return LABEL.test(first) ? 'label' : 'text';
  if (texts.length >= FEWEST_SETTINGS && texts.every((text) => text === first)) return 'constant';
  const values = [...new Set(texts)];
  const isWholeSeconds = (text: string): boolean => unitMs > 0 && (Number(text) * unitMs) % SECOND_MS === 0;
  if (texts.length > 2 && values.length <= Math.max(1, texts.length / 8) && values.every(isWholeSeconds))
    return 'round';
  return ownUnitMs !== null || unitMs > 0 ? 'duration' : 'number';
}

/** The columns that have no other meaning, and whose names and values could be those of a latency, likeliest first. */
export function possibleLatencies(sample: ReadonlyMap<string, ColumnContent | null>, options: ColumnOptions): string[] {
  const keys = [...sample.keys()];
  const { latency, timestamp, ...others } = resolveColumns(keys, options);
  const taken = new Set(Object.values(others).flatMap((columns) => columns.map(({ name }) => name)));
  const holding = (content: ColumnContent): string[] =>
    keys.filter((key) => sample.get(key) === content && !taken.has(key));
  const isNamedSo = (key: string): boolean => LATENCY_LIKE.test(key) || splitUnit(key).unitMs > 0;
  return [...holding('duration'), ...holding('round'), ...holding('number')].filter(
    (key) => isNamedSo(key) || (!options.unit && sample.get(key) === 'duration'),
  );
}

/** The columns that are named like a latency, and whose values speak against it. */
export function latencyDoubts(sample: ColumnSample, options: ColumnOptions): LatencyDoubts {
  const keys = [...sample.keys()];
  const doubts: LatencyDoubts = { empty: [], unfit: [] };
  const isDated = ({ name }: SourceColumn): boolean => sample.get(name) === 'date';
  // Each column that is passed over may bring a lesser one to light.
  for (let passed = -1; passed < doubts.empty.length + doubts.unfit.length; ) {
    passed = doubts.empty.length + doubts.unfit.length;
    const columns = resolveColumns(keys, options, doubts);
    const best = columns.latency.find(({ name }) => !doubts.empty.includes(name));
    if (!best || best.isMapped) break;
    const content = sample.get(best.name);
    const others = resolveColumns(keys, options, { ...doubts, unfit: [...doubts.unfit, best.name] });
    const varies = ({ name }: SourceColumn): boolean => sample.get(name) === 'duration';
    const isOtherwiseTimed = others.latency.some(varies) || (others.start.some(isDated) && others.end.some(isDated));
    const isSetting =
      (content === 'round' && isOtherwiseTimed) ||
      (content === 'constant' && (isOtherwiseTimed || possibleLatencies(sample, options).length > 0));
    if (content === 'empty') doubts.empty.push(best.name);
    // The ledger's own name for a latency is taken at its word.
    else if (content === 'date' || (isSetting && best.rank > 0)) doubts.unfit.push(best.name);
  }
  // With an end, a timestamp stands in for a start that is never given.
  const { start, end, timestamp } = resolveColumns(keys, options);
  if (end.some(isDated) && timestamp.some(isDated))
    doubts.empty.push(
      ...start.filter(({ name, isMapped }) => !isMapped && sample.get(name) === 'empty').map(({ name }) => name),
    );
  return doubts;
}
