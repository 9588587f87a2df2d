import type { Flow } from '../core/design.js';
import { InputError } from '../core/input-error.js';
import type { LedgerSource, ReadingOptions } from '../core/reading.js';
import type { DesignInput } from '../design/load-design.js';

/** A path, a glob, `{ records }` for rows or spans in memory, or a list of those. */
export type Ledgers = LedgerSource | readonly LedgerSource[];

export function ledgerList(ledgers: Ledgers = []): LedgerSource[] {
  return [ledgers].flat();
}

/** Promises given directly. They beat the design file's, in every flow. */
export interface PromiseOptions {
  budgetMs?: number;
  percentile?: number;
  ttftMs?: number;
}

export interface DesignOptions {
  /** The path of a design file, or what one holds. Without it `./budget.yaml` is used when present; `false` uses none. */
  design?: DesignInput;
}

export interface LedgerOptions extends ReadingOptions {
  /** Told the share read so far, or null where the length is unknown. */
  onProgress?: (share: number | null) => void;
}

export function checkPromises({ budgetMs, percentile, ttftMs }: PromiseOptions): void {
  for (const [name, ms] of Object.entries({ budget: budgetMs, ttft: ttftMs })) {
    if (ms !== undefined && !(Number.isFinite(ms) && ms > 0)) {
      throw new InputError(`a ${name} of ${ms}ms cannot be kept`, `Give a time above zero, like --${name} 5s.`);
    }
  }
  // 0.95 is a quantile typed for a percentile. Taken at its word it would pass nearly anything.
  if (percentile !== undefined && !(percentile > 1 && percentile < 100)) {
    throw new InputError(
      `percentile ${percentile} must be above 1 and below 100`,
      'Write it like --percentile 95 or 99.9.',
    );
  }
}

/** The flow with the promises that were given directly. Those no longer point at a line of the design file. */
export function withPromises(flow: Flow, { budgetMs, percentile, ttftMs }: PromiseOptions): Flow {
  const { locations } = flow;
  return {
    ...flow,
    budgetMs: budgetMs ?? flow.budgetMs,
    percentile: percentile ?? flow.percentile,
    ttftMs: ttftMs ?? flow.ttftMs,
    locations: {
      ...locations,
      budget: budgetMs === undefined ? locations.budget : undefined,
      ttft: ttftMs === undefined ? locations.ttft : undefined,
    },
  };
}

/** Reading options given directly, over those of the design file. */
export function mergeReading<Options extends ReadingOptions>(
  file: ReadingOptions | undefined,
  given: Options,
): Options {
  const stated = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) as Options;
  const choosesRuns = given.runPerRow || given.runGapMs !== undefined;
  return {
    ...file,
    ...(choosesRuns && { runPerRow: undefined, runGapMs: undefined }),
    ...stated,
    fields: { ...file?.fields, ...given.fields },
    status: { ...file?.status, ...given.status },
  };
}
