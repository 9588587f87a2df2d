import { distance } from 'fastest-levenshtein';
import type { UnreadPart } from '../../core/design.js';
import { InputError } from '../../core/input-error.js';
import { isObject } from '../../core/json.js';
import type { DesignSource } from '../reading/source.js';
import { ConfigValue, type Environment } from './config-value.js';

/** Reads a file that another one names, by a path from that one's folder. */
export type OpenBeside = (name: string, namedIn: string | null) => DesignSource;

/** The sections of a LiteLLM configuration, with the files that it includes. */
export interface LiteLlmConfig {
  deployments: ConfigValue[];
  router: ConfigValue;
  global: ConfigValue;
  /** The parts that bear on every ladder and were not understood. */
  unread: UnreadPart[];
}

const SECTIONS = ['model_list', 'router_settings', 'litellm_settings', 'general_settings', 'include'];
const FALLBACK_KEYS = ['fallbacks', 'default_fallbacks', 'max_fallbacks', 'num_retries'];
const ROUTER_KEYS = [
  ...FALLBACK_KEYS,
  'timeout',
  'stream_timeout',
  'retry_after',
  'retry_policy',
  'model_group_retry_policy',
  'model_group_alias',
];
const GLOBAL_KEYS = [...FALLBACK_KEYS, 'request_timeout'];
export const DEPLOYMENT_KEYS: string[] = ['timeout', 'request_timeout', 'stream_timeout', 'num_retries'];

export function isLiteLlmConfig({ data }: DesignSource): boolean {
  return isObject(data) && !('flows' in data) && SECTIONS.some((key) => key in data);
}

export function readConfig(source: DesignSource, openBeside: OpenBeside): LiteLlmConfig {
  if (!isLiteLlmConfig(source))
    throw new InputError('this is not a LiteLLM configuration', 'One has a `model_list`.', source.locate([]));
  const unread: UnreadPart[] = [];
  const own = new ConfigValue(source.data, source, [], {}).at('environment_variables');
  const environment: Environment = { ...globalThis.process?.env, ...(own.isMapping && (own.data as object)) };
  const rootOf = (one: DesignSource): ConfigValue => new ConfigValue(one.data, one, [], environment);
  const included = rootOf(source).at('include').items(unread);
  const roots = [source, ...included.map((name) => openBeside(String(name.data), source.file))].map(rootOf);
  // An included file adds to a list, and replaces any other section.
  const section = (key: string): ConfigValue => (roots.findLast((root) => root.at(key).isSet) ?? roots[0]).at(key);
  const [router, global] = [section('router_settings'), section('litellm_settings')];
  const deployments = roots.flatMap((root) => root.at('model_list').items(unread));
  for (const settings of [router, global])
    if (settings.isSet && !settings.isMapping) unread.push(settings.notUnderstood('a mapping'));
  const strays = [
    ...roots.flatMap((root) => strayKeys(root, SECTIONS)),
    ...strayKeys(router, ROUTER_KEYS),
    ...strayKeys(router.at('default_litellm_params'), []),
    ...strayKeys(global, GLOBAL_KEYS),
    ...strayKeys(section('general_settings'), []).filter(({ problem }) => !/database|pool|health/.test(problem)),
  ];
  return { deployments, router, global, unread: [...unread, ...strays] };
}

/** The keys of a mapping that are not read, yet look as if they bear on time: by their words, or as a misspelling. */
export function strayKeys(mapping: ConfigValue, known: readonly string[]): UnreadPart[] {
  return mapping.entries().flatMap((value) => {
    const { key, shownKey } = value;
    if (known.includes(key)) return [];
    if (/^(context_window|content_policy)_fallbacks$/.test(key)) {
      const problem = `${shownKey} is not part of the ladders, since it follows only a refused prompt`;
      return [
        value.unread(
          problem,
          'Such a call takes the time of the refusal and then that of the groups listed here.',
          false,
        ),
      ];
    }
    const meant = known.find((other) => distance(other, key) <= 2);
    if (meant === undefined && !/time_?out|retr(y|ies)|fall_?back/i.test(key)) return [];
    const fix = meant
      ? `Did you mean "${meant}"?`
      : 'Check that LiteLLM reads it in this place, and allow for it yourself.';
    return [value.unread(`${shownKey} is not understood here, and was not counted`, fix, false)];
  });
}
