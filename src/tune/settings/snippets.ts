import { Document, isScalar, visit } from 'yaml';
import { attemptsNamed, rungNamed } from '../../analysis/match-design.js';
import { listed, printable } from '../../core/format.js';
import { formatLocation } from '../../core/input-error.js';
import type { Snippet } from '../../core/reports/tune.js';
import type { Change } from '../changes/change.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { Client } from './clients.js';
import { FILE_FORMATS, inSeconds, lackingKeys, type SettingsFormat, spellLimits } from './formats.js';
import { type NewLimits, type StepSettings, settingsOf } from './step-settings.js';

const AI_SDK: SettingsFormat = {
  keys: { timeoutMs: 'stepMs', firstTokenTimeoutMs: 'firstChunkMs', hedgeMs: null, retries: null },
  time: Math.round,
};
const NO_OTHERS = { firstTokenTimeoutMs: null, hedgeMs: null };
const JAVASCRIPT_CLIENT: SettingsFormat = {
  keys: { timeoutMs: 'timeout', retries: 'maxRetries', ...NO_OTHERS },
  time: Math.round,
};
const PYTHON_CLIENT: SettingsFormat = {
  keys: { timeoutMs: 'timeout', retries: 'max_retries', ...NO_OTHERS },
  time: inSeconds,
};

/** Some changes as settings: for the client that the ledger came from, and for a design file. */
export function snippetsOf(flow: RecordedFlow, changes: readonly Change[]): Snippet[] {
  const all = settingsOf(flow, changes);
  const { client } = flow.ledger;
  const isImported = ({ step }: StepSettings): boolean => step.designed?.ladder?.unread !== undefined;
  const models = all.filter(({ step }) => step.kind === 'model');
  return [
    ...models.filter((settings) => client?.name === 'LiteLLM' || isImported(settings)).flatMap(liteLlmSnippets),
    ...(client?.name === 'AI SDK' ? all.flatMap(aiSdkSnippets) : []),
    ...(client?.name === 'OpenAI client' || client?.name === 'Anthropic client'
      ? models.flatMap((settings) => clientSnippets(settings, client))
      : []),
    ...all.filter((settings) => !isImported(settings)).map(designSnippet),
  ];
}

/** YAML with each item of a list on one line. */
function yamlLines(data: unknown): string[] {
  const document = new Document(data);
  visit(document, {
    Map(key, node) {
      node.flow = typeof key === 'number' && node.items.every(({ value }) => isScalar(value));
    },
  });
  return document.toString({ lineWidth: 0 }).trimEnd().split('\n');
}

function designSnippet(settings: StepSettings): Snippet {
  const { step, limits, providers, removed } = settings;
  const { designed, name, kind } = step;
  const keysOf = (provider: string): object => spellLimits(limits.get(provider) ?? {}, FILE_FORMATS.design);
  const isLadder = designed?.ladder !== undefined || step.ladder.length > 1;
  const location = isLadder ? designed?.ladder?.location : designed?.location;
  const file = location?.line === undefined ? 'a design file, for the runtime to carry out' : formatLocation(location);
  const snippet = { target: 'design', language: 'yaml' } as const;
  if (!isLadder && limits.size > 0) {
    return {
      ...snippet,
      where: `On the step ${name} in ${file}`,
      lines: yamlLines([{ [kind]: name, ...keysOf([...limits.keys()][0]) }]),
    };
  }
  const shown = providers.filter((provider) => settings.isRearranged || limits.has(provider));
  const rungs = shown.map((provider) => ({ provider, ...keysOf(provider) }));
  const where = `On the rungs of ${name}${removed.length > 0 ? `, without ${listed(removed)},` : ''} in ${file}`;
  return { ...snippet, where, lines: yamlLines({ rungs }) };
}

/** Names the limits that a client has no setting for. */
function lackText(limits: readonly NewLimits[], format: SettingsFormat): string {
  const lacking = new Set(limits.flatMap((own) => lackingKeys(own, format)));
  return lacking.size > 0 ? ` (it has no setting for ${listed([...lacking])}, which the runtime can carry out)` : '';
}

function liteLlmSnippets({ step, limits, providers, isRearranged }: StepSettings): Snippet[] {
  const ladder = step.designed?.ladder;
  const groupOf = (provider: string): string => (ladder && rungNamed(ladder, provider)?.provider) ?? provider;
  const origin = attemptsNamed(step.designed, providers[0])?.origin;
  const file = origin?.format === 'litellm' ? origin.places[0].file : "LiteLLM's configuration";
  const snippet = { target: 'LiteLLM', language: 'yaml' } as const;
  // Only the new keys are shown. The ledger may know a model by its group's name, which is not what `model` takes.
  const lines = [...limits].flatMap(([provider, own]) => {
    const keys = spellLimits(own, FILE_FORMATS.litellm);
    return Object.keys(keys).length > 0 ? [`# ${printable(provider)}`, ...yamlLines({ litellm_params: keys })] : [];
  });
  const lack = lackText([...limits.values()], FILE_FORMATS.litellm);
  const [first, ...fallbacks] = providers.map(groupOf);
  const order = yamlLines({ router_settings: { fallbacks: [{ [first]: fallbacks }] } });
  return [
    ...(lines.length > 0
      ? [{ ...snippet, where: `In ${file}, added to these models' entries of model_list${lack}`, lines }]
      : []),
    ...(isRearranged
      ? [
          {
            ...snippet,
            where: `In ${file}, by each model's model_name, with the agent asking for ${first}`,
            lines: order,
          },
        ]
      : []),
  ];
}

const objectText = (keys: object): string =>
  `{ ${Object.entries(keys)
    .map(([key, value]) => `${/^\w+$/.test(key) ? key : JSON.stringify(key)}: ${value}`)
    .join(', ')} }`;

/** The AI SDK's own retries follow no timeout, so retries are shown as a loop. */
function aiSdkSnippets({ step, limits }: StepSettings): Snippet[] {
  return [...limits].flatMap(([provider, { retries = 0, ...own }]): Snippet[] => {
    const isTool = step.kind !== 'model';
    const keys = spellLimits(own, AI_SDK);
    const target = 'AI SDK';
    const language = 'js';
    if (Object.keys(keys).length === 0) {
      const where = `In the AI SDK, for the calls of ${provider}`;
      return isTool || retries === 0 ? [] : [{ target, where, language, lines: [`maxRetries: ${retries},`] }];
    }
    const where = isTool ? `In the AI SDK, for the tool ${step.name}` : `In the AI SDK, for the calls of ${provider}`;
    const isStreaming = step.rungs.some((rung) => rung.isStreaming);
    const toolMs = keys.stepMs ?? keys.firstChunkMs;
    const toolOption = `timeout: { tools: ${objectText({ [`${step.name}Ms`]: toolMs })} },`;
    const attempt = isTool
      ? `execute(input, { abortSignal: AbortSignal.timeout(${toolMs}) })`
      : `${isStreaming ? 'streamText' : 'generateText'}({ ...options, timeout: ${objectText(keys)} })${isStreaming ? '.text' : ''}`;
    const option = isTool ? toolOption : `timeout: ${objectText(keys)},`;
    const loop = [
      'for (let retry = 0; ; retry++) {',
      '  try {',
      `    return await ${attempt};`,
      '  } catch (error) {',
      `    if (retry === ${retries}) throw error;`,
      '  }',
      '}',
    ];
    return [{ target, where: where + lackText([own], AI_SDK), language, lines: retries > 0 ? loop : [option] }];
  });
}

function clientSnippets({ limits }: StepSettings, client: Client): Snippet[] {
  const format = client.isPython ? PYTHON_CLIENT : JAVASCRIPT_CLIENT;
  return [...limits].flatMap(([provider, own]): Snippet[] => {
    const keys = spellLimits(own, format);
    if (Object.keys(keys).length === 0) return [];
    const python = Object.entries(keys).map(([key, value]) => `${key}=${value}`);
    const line = client.isPython
      ? `client.with_options(${python.join(', ')})`
      : `client.withOptions(${objectText(keys)})`;
    const where = `In the ${client.name}, for the calls of ${provider}${lackText([own], format)}`;
    return [{ target: client.name, where, language: client.isPython ? 'python' : 'js', lines: [line] }];
  });
}
