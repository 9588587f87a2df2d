import * as z from 'zod/mini';
import { FIELD_NAMES } from '../../core/fields.js';
import { FINDING_IDS } from '../../core/finding.js';
import { formatCount } from '../../core/format.js';
import { DATE_ORDERS, DECIMAL_MARKS, STATUS_NAMES, TIMESTAMP_READINGS, UNIT_NAMES } from '../../core/reading.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { MOST_CALLS, MOST_RETRIES, MOST_RUNGS } from '../limits.js';

// An error about a value completes the sentence "It must be …". Each description is shown by editors.

const about = <Schema extends z.ZodMiniType>(description: string, schema: Schema): z.ZodMiniOptional<Schema> =>
  z.optional(schema).check(z.describe(description));

const keys = <Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  example: string,
): z.ZodMiniObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? didYouMean(issue.keys[0], Object.keys(shape)) : `a mapping, like ${example}`,
  });

const each = <Key extends string, Schema extends z.ZodMiniType>(
  names: readonly Key[],
  schema: Schema,
): Record<Key, z.ZodMiniOptional<Schema>> =>
  Object.fromEntries(names.map((key) => [key, z.optional(schema)])) as Record<Key, z.ZodMiniOptional<Schema>>;

const number = (error: string, ...checks: z.core.$ZodCheck<number>[]): z.ZodMiniNumber =>
  z.number(error).check(...checks);
const whole = (least: number, most: number): z.ZodMiniNumberFormat =>
  z.int(`a whole number from ${least} to ${formatCount(most)}`).check(z.gte(least), z.lte(most));

const duration = z
  .string('a duration, like 700ms, 2.5s or 1m')
  .check(z.meta({ pattern: '^\\s*[0-9.].*[A-Za-z]\\s*$' }));
const name = z.string('a name').check(z.minLength(1));
const usd = number('a number of US dollars, like 0.002', z.gte(0));
const flag = z.boolean('true or false');

interface RawSpread<Value> {
  p50: Value;
  p95: Value;
  p99?: Value;
}

const growingBackoff = keys(
  {
    initial: duration.check(z.describe('The wait before the first retry.')),
    factor: about(
      'Each wait is this many times the one before; 2 unless said.',
      number('a number from 1 to 100', z.gte(1), z.lte(100)),
    ),
    max: about('The longest wait.', duration),
  },
  '{ initial: 500ms, factor: 2, max: 8s }',
);
const backoff = z.union(
  [duration, growingBackoff],
  'a duration, like 100ms, or { initial: 500ms, factor: 2, max: 8s }',
);

const spreadOf = <Value>(schema: z.ZodMiniType<Value>, example: string): z.ZodMiniType<Value | RawSpread<Value>> =>
  z.union(
    [schema, keys({ p50: schema, p95: schema, p99: z.optional(schema) }, example)],
    `one value, or percentiles like ${example}`,
  );
const timeSpread = spreadOf(duration, '{ p50: 400ms, p95: 900ms }');
const share = number('a share from 0 to 1, like 0.02', z.gte(0), z.lte(1));
const hangs = z.union(
  [share, keys({ share, p50: z.optional(duration), p95: z.optional(duration) }, '{ share: 0.02, p50: 30s }')],
  'a share like 0.02, or { share: 0.02, p50: 30s }',
);

const attempts = {
  p50: about('The median latency of one attempt. With p95 it defines a log-normal.', duration),
  p95: about('The 95th percentile of one attempt.', duration),
  p99: about('The 99th percentile of one attempt, where it was measured.', duration),
  hangs: about(
    'The share of attempts that hang, and for how long; 10m unless said. Other figures are of the rest.',
    hangs,
  ),
  ttft: about("A model call's time to first token: its p95, or percentiles.", timeSpread),
  outputTokens: about(
    'The tokens that a model call writes.',
    spreadOf(number('a number of tokens', z.gte(0), z.lte(1e9)), '{ p50: 300, p95: 900 }'),
  ),
  tokensPerSecond: about('How fast the model writes.', number('a number above zero, like 60', z.gte(0.001))),
  base: about('The time of a model call apart from writing; its ttft unless said.', timeSpread),
  timeout: about('When an attempt is given up.', duration),
  firstTokenTimeout: about('When an attempt that has given no first token is given up.', duration),
  hedge: about('If an attempt has given nothing by then, a second starts. The first to give something wins.', duration),
  retries: about('Further attempts after an error or a timeout.', whole(0, MOST_RETRIES)),
  backoff: about('The wait before each retry, or one that grows: { initial: 500ms, factor: 2, max: 8s }.', backoff),
  cost: about('The price of one attempt, in US dollars.', usd),
};

const times = z.union(
  [whole(0, MOST_CALLS), keys({ p50: whole(0, MOST_CALLS), p95: whole(1, MOST_CALLS) }, '{ p50: 3, p95: 8 }')],
  'a whole number, or a loop like { p50: 3, p95: 8 }',
);

const node = keys(
  {
    model: about('The name of a model call.', name),
    tool: about('The name of a tool call.', name),
    queue: about('The name of a wait in a queue.', name),
    scope: about('The name of a sub-agent or graph node. It may stand alone, or name a group.', name),
    get parallel() {
      return about('Steps that run at the same time.', nodes);
    },
    get sequence() {
      return about('Steps that run one after another.', nodes);
    },
    times: about('How often it runs, one after another: a number, or a loop like { p50: 3, p95: 8 }.', times),
    ...attempts,
    budget: about('A line item fixed by hand, for one call.', duration),
    ladder: about('The ladder of providers that each call walks.', name),
    repeatable: about('The tool has no side effects, so it is safe to retry or hedge.', flag),
  },
  '{ tool: search, p95: 700ms }',
);

const nodes: z.ZodMiniType<RawNode[]> = z.array(node, 'a list of steps, each on a line that starts with "- "');

const flow = keys(
  {
    budget: about('The promise for a whole run.', duration),
    percentile: about(
      'The promised percentile; 95 unless said.',
      number('between 1 and 100, like 95', z.gt(1), z.lt(100)),
    ),
    ttft: about('The promised time to the first token of the answer.', duration),
    cost: about('The promised mean cost of a run, in US dollars.', usd),
    overhead: about('Time in a run when no call is running.', duration),
    deadline: about('When the runtime gives a run up.', duration),
    window: about('The window of the SLO; 30d unless said.', duration),
    steps: about('What a run does, one after another.', z.nullable(nodes)),
  },
  '{ budget: 10s }',
);

const rung = keys(
  {
    provider: name,
    hitRate: about(
      'The share of timely replies that are answers.',
      number('a share from 0 to 1, like 0.6', z.gte(0), z.lte(1)),
    ),
    ...attempts,
  },
  '{ provider: serper, timeout: 500ms }',
);

const ladder = keys(
  {
    mode: about('Hurried for interactive work, patient for batch.', z.enum(['hurried', 'patient'])),
    rungs: z.array(rung, `a list of 1 to ${MOST_RUNGS} rungs`).check(z.minLength(1), z.maxLength(MOST_RUNGS)),
  },
  '{ rungs: [{ provider: serper, timeout: 500ms }] }',
);

const ledger = keys(
  {
    fields: about(
      'The column or dotted path of each field.',
      keys(each(FIELD_NAMES, name), '{ step: prompt_version }'),
    ),
    unit: about('The unit of durations that name none.', z.enum(UNIT_NAMES)),
    status: about(
      'What status words mean.',
      z.record(z.string(), z.enum(STATUS_NAMES), 'a mapping, like { partial: ok }'),
    ),
    timestamp: about('What a lone timestamp marks.', z.enum(TIMESTAMP_READINGS)),
    stepColumns: about(
      'Each row is a run, and these columns are its steps.',
      z.array(name, 'a list, like [a_ms, b_ms]'),
    ),
    runGap: about('Idle time that ends a run, without run ids.', duration),
    runPerRow: about('Each row is a run of its own.', flag),
    skipInvalid: about('Count unreadable rows instead of stopping.', flag),
    decimal: about('Settles numbers like 1,234.', z.enum(DECIMAL_MARKS)),
    dateOrder: about('Settles dates like 01/02/2026.', z.enum(DATE_ORDERS)),
  },
  '{ unit: ms }',
);

const rules = keys(each(FINDING_IDS, z.enum(['error', 'warning', 'off'])), '{ too-few-runs: error }');
const byName = <Schema extends z.ZodMiniType>(
  schema: Schema,
  example: string,
): z.ZodMiniNullable<z.ZodMiniRecord<z.ZodMiniString<string>, Schema>> =>
  z.nullable(z.record(z.string(), schema, `a mapping by name, like ${example}`));

export const designSchema = keys(
  {
    $schema: z.optional(z.string()),
    import: about(
      'LiteLLM configurations, each of whose model groups becomes a ladder.',
      z.union([name, z.array(name)], 'a list of files, like [config.yaml]'),
    ),
    flows: about(
      "The kinds of run, named as in the ledger's flow field.",
      byName(z.nullable(flow), 'answer: { budget: 10s }'),
    ),
    ladders: about('Ladders of providers, for steps to name.', byName(ladder, 'web: { rungs: [...] }')),
    ledger: about('How to read ledgers.', z.nullable(ledger)),
    rules: about('The severity of findings.', z.nullable(rules)),
  },
  'flows: { answer: { budget: 10s } }',
);

/** What a design file holds, as a plain object. */
export type DesignObject = z.infer<typeof designSchema>;
export type RawAttempts = z.infer<z.ZodMiniObject<typeof attempts>>;
export type RawFlow = z.infer<typeof flow>;
export type RawLadder = z.infer<typeof ladder>;
export type RawLedger = z.infer<typeof ledger>;

export interface RawNode extends RawAttempts {
  model?: string;
  tool?: string;
  queue?: string;
  scope?: string;
  parallel?: RawNode[];
  sequence?: RawNode[];
  times?: z.infer<typeof times>;
  budget?: string;
  ladder?: string;
  repeatable?: boolean;
}
