import {
  bareFlow,
  type Design,
  type DesignNode,
  type Flow,
  type Group,
  type Ladder,
  ONCE,
  type Step,
  type Times,
} from '../../core/design.js';
import { listed, quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { checkCalls, checkSteps } from '../limits.js';
import { laddersOfConfig } from '../litellm/ladders.js';
import { isLiteLlmConfig, type OpenBeside, readConfig } from '../litellm/read-config.js';
import { DesignPlace } from './place.js';
import { toAttempts } from './read-attempts.js';
import type { RawFlow, RawLadder, RawLedger, RawNode } from './schema.js';
import { type DesignSource, readSource, sourceOfObject } from './source.js';
import { validate } from './validate.js';

const NODE_KEYS = ['model', 'tool', 'queue', 'parallel', 'sequence', 'scope'] as const;

type LaddersByName = Map<string, Ladder>;

/** The text of a design file that imports nothing, as a design. */
export function readDesign(text: string, file: string): Design {
  return toDesign(readSource(text, file));
}

/** What a design file would hold, as a design. */
export function designOfObject(object: object, openBeside?: OpenBeside): Design {
  return toDesign(sourceOfObject(object), openBeside);
}

/** A file that may be a design or, with `takesGateway`, a LiteLLM configuration. */
export function designOfSource(source: DesignSource, openBeside: OpenBeside, takesGateway: boolean): Design {
  if (!isLiteLlmConfig(source)) return toDesign(source, openBeside);
  const { file } = source.locate([]);
  if (!takesGateway) {
    const fix = `Write a design with \`import: [${file}]\`, and give its model step the \`ladder\` of a model group.`;
    throw new InputError('this is a LiteLLM configuration, which does not say what a run does', fix, { file });
  }
  const config = readConfig(source, openBeside);
  const flows = laddersOfConfig(config).map((ladder): Flow => {
    const { name, location } = ladder;
    const step: Step = { type: 'step', kind: 'model', name, times: ONCE, ladder, location };
    return { ...bareFlow(name), steps: [step], locations: { flow: location } };
  });
  if (flows.length === 0) {
    const {
      problem = 'the configuration has no models',
      fix = 'List them under model_list.',
      location = { file },
    } = config.unread.at(0) ?? {};
    throw new InputError(problem, fix, location);
  }
  return { file, isGateway: true, flows, reading: {}, rules: {} };
}

function toDesign(source: DesignSource, openBeside?: OpenBeside): Design {
  const raw = validate(source);
  const top = new DesignPlace(source);
  const imported = [raw.import ?? []]
    .flat()
    .flatMap((name) => (openBeside ? laddersOfConfig(readConfig(openBeside(name, source.file), openBeside)) : []));
  const own = Object.entries(raw.ladders ?? {}).map(([name, ladder]) =>
    toLadder(name, ladder, top.at('ladders', name)),
  );
  const ladders: LaddersByName = new Map();
  for (const ladder of [...own, ...imported]) {
    const { name, location } = ladder;
    if (ladders.has(name))
      throw new InputError(
        `there are two ladders named ${quote(name)}`,
        "Rename the design's, or import only one file that has it.",
        location,
      );
    ladders.set(name, ladder);
  }
  const flows = Object.entries(raw.flows ?? {}).map(([name, flow]) =>
    toFlow(name, flow ?? {}, top.at('flows', name), ladders),
  );
  checkSteps(flows, top.at('flows').errorLocation);
  return { file: source.file, flows, reading: toReading(raw.ledger ?? {}, top.at('ledger')), rules: raw.rules ?? {} };
}

function toFlow(name: string, raw: RawFlow, place: DesignPlace, ladders: LaddersByName): Flow {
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

function toNode(raw: RawNode, place: DesignPlace, ladders: LaddersByName): DesignNode {
  const [type, ...others] = NODE_KEYS.filter((key) => raw[key] !== undefined);
  if (!type)
    place.refuse('this step does not say what it is', `Give it one of ${listed(NODE_KEYS)}, like tool: search.`);
  const isGroup = type === 'parallel' || type === 'sequence';
  const other = others.find((key) => !(isGroup && key === 'scope'));
  if (other) place.refuse(`this step is both ${type} and ${other}`, 'Start each step with its own "- ".');
  if (isGroup) return toGroup(type, raw, place, ladders);
  const ladder = raw.ladder === undefined ? undefined : ladders.get(raw.ladder);
  if (raw.ladder !== undefined && !ladder) {
    const names = [...ladders.keys()];
    const fix = names.length > 0 ? didYouMean(raw.ladder, names) : 'Describe it under `ladders:`, at the top level.';
    place.at('ladder').refuse(`there is no ladder ${quote(raw.ladder)}`, fix);
  }
  return {
    type: 'step',
    kind: type === 'scope' ? 'tool' : type,
    name: raw[type] ?? '',
    times: toTimes(raw, place.at('times')),
    ...toAttempts(raw, place),
    budgetMs: place.ms(raw, 'budget'),
    ladder,
    repeatable: raw.repeatable,
    isScope: type === 'scope',
  };
}

function toGroup(type: Group['type'], raw: RawNode, place: DesignPlace, ladders: LaddersByName): Group {
  const allowed = [type, 'times', ...(raw.scope === undefined ? [] : ['scope', 'budget'])];
  const stray = Object.keys(raw).find((key) => !allowed.includes(key));
  if (stray) {
    const fix = stray === 'budget' ? 'Name the group with `scope`, or put' : 'Put';
    place.at(stray).refuse(`a ${type} group takes no ${stray}`, `${fix} it on the steps inside the group.`);
  }
  const children = (raw[type] ?? []).map((child, i) => toNode(child, place.at(type, i), ladders));
  if (children.length === 0) place.refuse(`this ${type} group is empty`, 'List its steps, or remove it.');
  const scope =
    raw.scope === undefined
      ? undefined
      : { name: raw.scope, budgetMs: place.ms(raw, 'budget'), location: place.location };
  return { type, times: toTimes(raw, place.at('times')), children, scope };
}

function toTimes({ times = ONCE }: RawNode, place: DesignPlace): Times {
  if (typeof times === 'number') return { p50: times, p95: times };
  if (times.p50 > times.p95)
    place.refuse(`times has a p50 of ${times.p50}, above its p95 of ${times.p95}`, 'Swap them.');
  return times;
}

function toLadder(name: string, { mode, rungs }: RawLadder, place: DesignPlace): Ladder {
  return {
    name,
    mode,
    rungs: rungs.map((raw, i) => ({
      provider: raw.provider,
      hitRate: raw.hitRate,
      ...toAttempts(raw, place.at('rungs', i)),
    })),
    location: place.location,
    origin: place.origin,
  };
}

function toReading(raw: RawLedger, place: DesignPlace): ReadingOptions {
  const { runGap, ...same } = raw;
  if (runGap !== undefined && raw.runPerRow)
    place.at('runGap').refuse('runGap and runPerRow exclude each other', 'Keep one.');
  return { ...same, runGapMs: place.ms(raw, 'runGap') };
}
