import { formatCount } from './format.js';

/** Why a run counts against a promise without a measurement: what such runs are like, and how to log what they lack. */
export const UNMEASURED_REASONS = {
  'no-end': {
    what: 'started and never ended',
    fix: 'Log an end in a `finally` block, and give each run a deadline, so that one that hangs still ends.',
  },
  'no-root': {
    what: 'had no root span',
    fix: 'End the root span on every path, and flush the exporter before the process exits.',
  },
  'cut-trace': {
    what: 'had a trace that was cut',
    fix: 'Export whole traces: raise the limit on spans, or fetch every page.',
  },
  'no-run-id': { what: 'had rows without the run id', fix: 'Log run_id on every row.' },
  'no-flow': {
    what: 'had no answer in time and named no flow, so may be of this one',
    fix: 'Log the flow on every row, and end each run in a `finally` block.',
  },
  'no-length': {
    what: 'had only spans of no length',
    fix: 'Start each span before its call and end it after, rather than both at once.',
  },
  'no-latency': { what: 'had a call without a latency', fix: 'Log latency_ms, or a start and an end, on every row.' },
  'answer-only': {
    what: 'had only the attempt that answered, as in a spend log',
    fix: "Log every attempt, as LiteLLM's standard logging payload does, or add a row of kind run with the whole time.",
  },
  'lost-rows': {
    what: 'may have lost a row that was invalid or dropped',
    fix: 'Run without --skip-invalid to see the first bad row, and mend the logger or give it time to write.',
  },
  'no-first-token': {
    what: 'had no first token',
    fix: 'Log ttft_ms on the last model call of every run. For a call that does not stream, log its whole latency.',
  },
  'late-abort': {
    what: 'had been aborted after a longer wait than was allowed or usual',
    fix: 'A deadline aborts a run just as a user does. Log `status: cancelled`, with no error, where it was the user.',
  },
  'no-price': {
    what: 'had a model call without a price',
    fix: 'Log cost_usd on every model call, as 0 if it is free.',
  },
  'no-labels': {
    what: 'may be late, and lost their labels in otel.metric.overflow',
    fix: 'Drop the labels that carry ids, so that the metric does not run out of series.',
  },
} as const;

export type UnmeasuredReason = keyof typeof UNMEASURED_REASONS;

/** Unmeasured runs, counted by their reason. */
export type UnmeasuredCounts = Partial<Record<UnmeasuredReason, number>>;

export function totalOf(counts: UnmeasuredCounts): number {
  return Object.values(counts).reduce((total, count) => total + count, 0);
}

/** The reasons that have runs, the commonest first. */
export function reasonsOf(counts: UnmeasuredCounts): [reason: UnmeasuredReason, runs: number][] {
  const entries = Object.entries(counts) as [UnmeasuredReason, number][];
  return entries.filter(([, runs]) => runs > 0).sort((a, b) => b[1] - a[1]);
}

/** What became of a flow's runs. The counts after `total` add up to it. */
export interface RunAccount {
  total: number;
  /** Runs that did not fail. Without a budget none is late. */
  inTime: number;
  late: number;
  failed: number;
  cancelled: number;
  inFlight: number;
  /** Answered from a cache, where most runs were. */
  cached: number;
  unmeasured: number;
  /** The unmeasured runs by their reason, and beside them the rows that were lost and the runs of no flow. */
  unmeasuredBy: UnmeasuredCounts;
}

/** `30 started and never ended; 2 had no root span`. */
export function reasonsText(counts: UnmeasuredCounts): string {
  return reasonsOf(counts)
    .map(([reason, runs]) => `${formatCount(runs)} ${UNMEASURED_REASONS[reason].what}`)
    .join('; ');
}

/** `64 in time, 4 late, 2 failed, 30 unmeasured`. Without a budget, a run that did not fail is only said to have ended. */
export function accountText(account: RunAccount, hasBudget = true): string {
  const { inTime, late, failed, cancelled, inFlight, cached, unmeasured } = account;
  const parts: [number, string][] = [
    [inTime, hasBudget ? 'in time' : 'ended'],
    [late, 'late'],
    [failed, 'failed'],
    [cancelled, 'cancelled and left out'],
    [inFlight, 'still in flight'],
    [cached, 'answered from a cache and left out'],
    [unmeasured, 'unmeasured'],
  ];
  return parts.flatMap(([runs, what]) => (runs > 0 ? [`${formatCount(runs)} ${what}`] : [])).join(', ');
}
