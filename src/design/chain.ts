import type { Ladder, Step } from '../core/design.js';
import { parseDuration } from '../core/duration.js';
import { formatCount, formatMs, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { checkLatency, LONGEST_MS, MOST_CALLS, MOST_RUNGS } from './limits.js';

/** A design without a file: some model calls and some tool calls, one after another. */
export interface ChainOptions {
  modelCalls?: number;
  modelP50Ms?: number;
  modelP95Ms?: number;
  toolCalls?: number;
  toolP50Ms?: number;
  toolP95Ms?: number;
  /** The rungs that every tool call walks, with their timeouts: `a:800ms,b,c:1s`. */
  ladder?: string;
}

/** The steps `tool` and `model`, as far as the options speak of them; null if they speak of neither. */
export function chainOf(options: ChainOptions): Step[] | null {
  const ladder = options.ladder === undefined ? undefined : parseLadder(options.ladder);
  const steps = [
    ...stepOf('model', options.modelCalls, { p50Ms: options.modelP50Ms, p95Ms: options.modelP95Ms }),
    ...stepOf('tool', options.toolCalls, { p50Ms: options.toolP50Ms, p95Ms: options.toolP95Ms, ladder }),
  ];
  if (steps.length === 0) return null;
  if (steps.every(({ times }) => times.p95 === 0))
    throw new InputError('a run without calls has nothing to plan', 'Give --model-calls or --tool-calls above zero.');
  return steps;
}

function stepOf(
  kind: 'model' | 'tool',
  calls: number | undefined,
  more: Pick<Step, 'p50Ms' | 'p95Ms' | 'ladder'>,
): Step[] {
  if ((calls ?? more.p50Ms ?? more.p95Ms ?? more.ladder) === undefined) return [];
  const count = calls ?? 1;
  if (!Number.isInteger(count) || count < 0 || count > MOST_CALLS) {
    throw new InputError(
      `--${kind}-calls cannot be ${count}`,
      `Give a whole number from 0 to ${formatCount(MOST_CALLS)}.`,
    );
  }
  for (const [flag, ms = 0] of Object.entries({ p50: more.p50Ms, p95: more.p95Ms })) {
    if (!(ms >= 0 && ms <= LONGEST_MS))
      throw new InputError(`--${kind}-${flag} cannot be ${ms}ms`, `Give a time from zero to ${formatMs(LONGEST_MS)}.`);
  }
  checkLatency(more, `--${kind}-`);
  return [{ type: 'step', kind, name: kind, times: { p50: count, p95: count }, ...more }];
}

function parseLadder(text: string): Ladder {
  const rungs = text.split(',').map((part) => {
    // The last colon, because a provider like llama3:8b has one of its own.
    const colon = part.lastIndexOf(':');
    const provider = (colon < 0 ? part : part.slice(0, colon)).trim();
    if (!provider)
      throw new InputError(`--ladder ${quote(text)} has a rung without a name`, 'Write it like a:800ms,b,c:1s.');
    const timeoutMs = colon < 0 ? undefined : parseDuration(part.slice(colon + 1), `--ladder ${provider}:`);
    if (timeoutMs === 0)
      throw new InputError(`--ladder gives ${provider} no time`, 'Give a timeout above zero, or none.');
    return { provider, timeoutMs };
  });
  if (rungs.length > MOST_RUNGS)
    throw new InputError(
      `--ladder has ${rungs.length} rungs, and the limit is ${MOST_RUNGS}`,
      'Keep those that answer most.',
    );
  return { name: 'ladder', rungs };
}
