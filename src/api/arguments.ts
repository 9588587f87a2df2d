import { FIELD_NAMES } from '../core/fields.js';
import { listed, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { isObject } from '../core/json.js';
import { DATE_ORDERS, DECIMAL_MARKS, STATUS_NAMES, TIMESTAMP_READINGS, UNIT_NAMES } from '../core/reading.js';
import type { RenderOptions } from '../report/render.js';
import { didYouMean } from '../stats/nearest-name.js';
import type { AnalyzeOptions } from './analyze.js';
import type { AssertOptions } from './assert-passes.js';
import type { ExportHistogramsOptions, ExportRulesOptions } from './export.js';
import type { FleetOptions, SelectionOptions, ServerOptions } from './fleet.js';
import type { InitOptions } from './init.js';
import type { LedgerOptions } from './options.js';
import type { PlanOptions } from './plan.js';
import type { ShowOptions } from './show.js';
import type { TuneOptions } from './tune.js';

// A caller in JavaScript has no compiler, and an option that is misspelt would leave its promise unchecked.

/** Throws if a value is not what `name` takes. */
type Guard = (value: unknown, name: string) => void;

/** The compiler sees to it that every option has a guard. */
type Guards<Options> = Record<keyof Options, Guard>;

const isText = (value: unknown): boolean => typeof value === 'string';
const isPath = (value: unknown): boolean => typeof value === 'string' && /^[^\0]+$/.test(value);
/** A promise or a `Map` has no keys of its own, and would pass for an object that asks for nothing. */
const isPlain = (value: unknown): boolean => /^\[object (Object|Module)\]$/.test(Object.prototype.toString.call(value));
const isRecords = (value: unknown): boolean =>
  isObject(value) &&
  !isText(value.records) &&
  [Symbol.iterator, Symbol.asyncIterator].some((key) => key in Object(value.records));

const guard =
  (wanted: string, holds: (value: unknown) => boolean): Guard =>
  (value, name) => {
    if (!holds(value))
      throw new InputError(`${name} must be ${wanted}`, 'The types of the package describe every argument.');
  };

export const oneOf =
  (names: readonly string[]): Guard =>
  (value, name) => {
    if (!names.includes(value as string))
      throw new InputError(`${name} cannot be ${quote(String(value))}`, `It is one of ${listed(names)}.`);
  };

const object = guard('an object', isPlain);

const optionsOf =
  <Options>(guards: Guards<Options>): Guard =>
  (given, name) => {
    object(given, name);
    const known = Object.keys(guards);
    for (const [key, value] of Object.entries(given as object)) {
      if (value === undefined) continue;
      if (!known.includes(key)) {
        const fix = known.includes(`${key}Ms`) ? `Write ${key}Ms, in milliseconds.` : didYouMean(key, known);
        throw new InputError(`there is no ${quote(key)} in ${name}`, fix);
      }
      guards[key as keyof Options](value, key);
    }
  };

const number = guard('a number', Number.isFinite);
const time = guard('a number of milliseconds', (value) => Number.isFinite(value) && Number(value) >= 0);
const text = guard('a string', isText);
const flag = guard('true or false', (value) => typeof value === 'boolean');
const texts = guard('a list of strings', (value) => Array.isArray(value) && value.every(isText));
const design = guard('a path, an object or false', (value) => value === false || isPath(value) || isPlain(value));

export const paths: Guard = guard('a path, or a list of paths', (value) => [value].flat().every(isPath));
export const ledgers: Guard = guard('a path, { records: rows } for rows in memory, or a list of those', (value) =>
  [value].flat().every((source) => isPath(source) || isRecords(source)),
);
export const report: Guard = guard(
  'what a command gives, once it has been awaited',
  (value) => isObject(value) && isText(value.command) && [value.checks, value.findings].every(Array.isArray),
);

const PROMISES = { budgetMs: time, percentile: number, ttftMs: time };
const PERIOD = { since: text, until: text };
const READING: Guards<LedgerOptions> = {
  fields: optionsOf(Object.fromEntries(FIELD_NAMES.map((field) => [field, text]))),
  unit: oneOf(UNIT_NAMES),
  status(words, name): void {
    object(words, name);
    for (const status of Object.values(words as object)) oneOf(STATUS_NAMES)(status, 'a status');
  },
  timestamp: oneOf(TIMESTAMP_READINGS),
  stepColumns: texts,
  runGapMs: time,
  runPerRow: flag,
  where: texts,
  skipInvalid: flag,
  decimal: oneOf(DECIMAL_MARKS),
  dateOrder: oneOf(DATE_ORDERS),
  onProgress: guard('a function', (value) => typeof value === 'function'),
};
const SELECTION: Guards<SelectionOptions> = {
  metric: text,
  ttftMetric: text,
  unit: text,
  match: texts,
  cancelled: text,
  flowLabel: text,
};
const FAIL_ON = oneOf(['error', 'warning', 'never']);

/** The guard of each function's options. */
const OPTIONS = {
  plan: optionsOf<PlanOptions>({
    ...PROMISES,
    ...READING,
    design,
    gate: flag,
    ledger: ledgers,
    modelCalls: number,
    modelP50Ms: time,
    modelP95Ms: time,
    toolCalls: number,
    toolP50Ms: time,
    toolP95Ms: time,
    ladder: text,
  }),
  analyze: optionsOf<AnalyzeOptions>({
    ...PROMISES,
    ...READING,
    ...PERIOD,
    design,
    gate: flag,
    baseline: ledgers,
    complete: flag,
    by: text,
  }),
  show: optionsOf<ShowOptions>({ ...READING, ...PERIOD, design, budgetMs: time, run: text }),
  tune: optionsOf<TuneOptions>({
    ttftMs: time,
    budgetMs: time,
    percentile: number,
    ...READING,
    ...PERIOD,
    design,
    gate: flag,
    changes: texts,
    write: flag,
  }),
  init: optionsOf<InitOptions>({ ...PROMISES, ...READING }),
  fleet: optionsOf<FleetOptions>({
    ...PROMISES,
    ...SELECTION,
    design,
    gate: flag,
    by: text,
    windowMs: time,
    prometheus: optionsOf<ServerOptions>({ url: text, token: text, headers: texts, timeoutMs: time, at: text }),
  }),
  exportRules: optionsOf<ExportRulesOptions>({ ...PROMISES, ...SELECTION, design }),
  exportHistograms: optionsOf<ExportHistogramsOptions>({ ...PROMISES, ...READING, ...PERIOD, design, flowLabel: text }),
  render: optionsOf<RenderOptions>({
    color: flag,
    columns: guard('a whole number', Number.isSafeInteger),
    failOn: FAIL_ON,
  }),
  assertPasses: optionsOf<AssertOptions>({ failOn: FAIL_ON }),
} satisfies Record<string, Guard>;

export function options(of: keyof typeof OPTIONS, given: unknown): void {
  OPTIONS[of](given, `the options argument of ${of}`);
}
