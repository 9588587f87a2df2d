import {
  type Attempts,
  bareFlow,
  type Design,
  type DesignNode,
  type Flow,
  type Ladder,
  ONCE,
  stepsOf,
  type Times,
} from '../core/design.js';
import { parseDuration } from '../core/duration.js';
import { formatCount, formatMs, listed, quote } from '../core/format.js';
import { InputError, type Location } from '../core/input-error.js';
import type { ReadingOptions } from '../core/reading.js';
import { didYouMean } from '../stats/nearest-name.js';
import { checkCalls, checkLatency, LONGEST_MS, MOST_STEPS } from './limits.js';
import type { RawAttempts, RawFlow, RawLadder, RawLedger, RawNode } from './schema.js';
import { type Path, readSource, type Source, sourceOfObject } from './source.js';
import { validate } from './validate.js';

const NODE_KEYS = ['model', 'tool', 'queue', 'parallel', 'sequence'] as const;
/** Zero for one of these is a slip: often it is meant as "no limit". */
const NEVER_ZERO = new Set(['budget', 'timeout', 'window', 'runGap', 'ttft', 'firstTokenTimeout', 'hedge', 'deadline']);

/** A value's place in the file. */
class Place {
  constructor(
    private readonly source: Source,
    private readonly path: Path = [],
  ) {}

  at(...parts: PropertyKey[]): Place {
    return new Place(this.source, [...this.path, ...parts]);
  }

  /** For findings, which point only at files. */
  get location(): Location | undefined {
    return this.source.file === null ? undefined : this.errorLocation;
  }

  get errorLocation(): Location {
    return this.source.locate(this.path);
  }

  refuse(problem: string, fix: string): never {
    throw new InputError(problem, fix, this.errorLocation);
  }

  /** The duration under `key` of the mapping that stands here. */
  ms<Key extends string>(raw: Partial<Record<Key, string>>, key: Key): number | undefined {
    const text = raw[key];
    if (text === undefined) return undefined;
    const place = this.at(key);
    const ms = parseDuration(text, key, place.errorLocation);
    if (ms === 0 && NEVER_ZERO.has(key))
      place.refuse(`${key} cannot be ${text}`, 'Give a time above zero, or leave it out.');
    if (ms > LONGEST_MS)
      place.refuse(`${key} ${quote(text)} is longer than ${formatMs(LONGEST_MS)}`, 'Check its unit.');
    return ms;
  }
}

/** The text of a design file as a design. */
export function readDesign(text: string, file: string): Design {
  return toDesign(readSource(text, file));
}

/** What a design file would hold, as a design. */
export function designOfObject(object: object): Design {
  return toDesign(sourceOfObject(object));
}

function toDesign(source: Source): Design {
  const raw = validate(source);
  const top = new Place(source);
  const ladders = Object.entries(raw.ladders ?? {}).map(([name, ladder]) =>
    toLadder(name, ladder, top.at('ladders', name)),
  );
  const flows = Object.entries(raw.flows ?? {}).map(([name, flow]) =>
    toFlow(name, flow ?? {}, top.at('flows', name), ladders),
  );
  const steps = stepsOf(flows.flatMap((flow) => flow.steps)).length;
  if (steps > MOST_STEPS) {
    const problem = `the design has ${formatCount(steps)} steps, and the limit is ${formatCount(MOST_STEPS)}`;
    top.at('flows').refuse(problem, 'Use `times` for steps that repeat.');
  }
  return { file: source.file, flows, reading: toReading(raw.ledger ?? {}, top.at('ledger')), rules: raw.rules ?? {} };
}

function toFlow(name: string, raw: RawFlow, place: Place, ladders: Ladder[]): Flow {
  const defaults = bareFlow(name);
  const promises = (['budget', 'ttft', 'cost', 'deadline'] as const).filter((key) => raw[key] !== undefined);
  const flow: Flow = {
    name,
    budgetMs: place.ms(raw, 'budget'),
    percentile: raw.percentile ?? defaults.percentile,
    ttftMs: place.ms(raw, 'ttft'),
    costUsd: raw.cost,
    overheadMs: place.ms(raw, 'overhead'),
    deadlineMs: place.ms(raw, 'deadline'),
    windowMs: place.ms(raw, 'window') ?? defaults.windowMs,
    steps: (raw.steps ?? []).map((node, i) => toNode(node, place.at('steps', i), ladders)),
    locations: { flow: place.location, ...Object.fromEntries(promises.map((key) => [key, place.at(key).location])) },
  };
  checkCalls(flow);
  return flow;
}

function toNode(raw: RawNode, place: Place, ladders: Ladder[]): DesignNode {
  const [type, ...others] = NODE_KEYS.filter((key) => raw[key] !== undefined);
  if (!type)
    place.refuse('this step does not say what it is', `Give it one of ${listed(NODE_KEYS)}, like tool: search.`);
  if (others.length > 0)
    place.refuse(`this step is both ${type} and ${others[0]}`, 'Start each step with its own "- ".');
  const times = toTimes(raw, place.at('times'));
  if (type === 'parallel' || type === 'sequence') {
    const stray = Object.keys(raw).find((key) => key !== type && key !== 'times');
    if (stray) place.at(stray).refuse(`a ${type} group takes no ${stray}`, 'Put it on the steps inside the group.');
    const children = (raw[type] ?? []).map((child, i) => toNode(child, place.at(type, i), ladders));
    if (children.length === 0) place.refuse(`this ${type} group is empty`, 'List its steps, or remove it.');
    return { type, times, children };
  }
  const ladder = ladders.find(({ name }) => name === raw.ladder);
  if (raw.ladder !== undefined && !ladder) {
    const names = ladders.map(({ name }) => name);
    const fix = names.length > 0 ? didYouMean(raw.ladder, names) : 'Describe it under `ladders:`, at the top level.';
    place.at('ladder').refuse(`there is no ladder ${quote(raw.ladder)}`, fix);
  }
  const [budgetMs, ttftMs] = [place.ms(raw, 'budget'), place.ms(raw, 'ttft')];
  return {
    type: 'step',
    kind: type,
    name: raw[type] ?? '',
    times,
    ...toAttempts(raw, place),
    budgetMs,
    ttftMs,
    ladder,
    repeatable: raw.repeatable,
  };
}

function toTimes({ times = ONCE }: RawNode, place: Place): Times {
  if (typeof times === 'number') return { p50: times, p95: times };
  if (times.p50 > times.p95)
    place.refuse(`times has a p50 of ${times.p50}, above its p95 of ${times.p95}`, 'Swap them.');
  return times;
}

function toAttempts(raw: RawAttempts, place: Place): Attempts {
  const attempts = {
    p50Ms: place.ms(raw, 'p50'),
    p95Ms: place.ms(raw, 'p95'),
    timeoutMs: place.ms(raw, 'timeout'),
    firstTokenTimeoutMs: place.ms(raw, 'firstTokenTimeout'),
    hedgeMs: place.ms(raw, 'hedge'),
    retries: raw.retries,
    ...toBackoff(raw, place),
    costUsd: raw.cost,
    location: place.location,
  };
  checkLatency(attempts, '', place.at('p50').errorLocation);
  return attempts;
}

function toBackoff({ backoff }: RawAttempts, place: Place): Attempts {
  if (typeof backoff !== 'object') return { backoffMs: place.ms({ backoff }, 'backoff') };
  const here = place.at('backoff');
  const [backoffMs = 0, backoffMaxMs] = [here.ms(backoff, 'initial'), here.ms(backoff, 'max')];
  if (backoffMaxMs !== undefined && backoffMaxMs < backoffMs)
    here.refuse(`backoff has a max of ${backoff.max}, below its initial ${backoff.initial}`, 'Swap them.');
  return { backoffMs, backoffFactor: backoff.factor ?? 2, backoffMaxMs };
}

function toLadder(name: string, { mode, rungs }: RawLadder, place: Place): Ladder {
  return {
    name,
    mode,
    rungs: rungs.map((raw, i) => ({
      provider: raw.provider,
      hitRate: raw.hitRate,
      ...toAttempts(raw, place.at('rungs', i)),
    })),
    location: place.location,
  };
}

function toReading(raw: RawLedger, place: Place): ReadingOptions {
  const { runGap, ...same } = raw;
  if (runGap !== undefined && raw.runPerRow)
    place.at('runGap').refuse('runGap and runPerRow exclude each other', 'Keep one.');
  return { ...same, runGapMs: place.ms(raw, 'runGap') };
}
