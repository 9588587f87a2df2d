import type { Ladder, Rung, UnreadPart } from '../../core/design.js';
import { addTo } from '../../core/lists.js';
import { MOST_RETRIES, MOST_RUNGS } from '../limits.js';
import { type ConfigValue, shownName } from './config-value.js';
import { DEPLOYMENT_KEYS, type LiteLlmConfig, strayKeys } from './read-config.js';

/** What LiteLLM does where a configuration is silent. */
const DEFAULT_RETRIES = 2;
const DEFAULT_MAX_FALLBACKS = 5;
const BACKOFF = { backoffMs: 500, backoffFactor: 2, backoffMaxMs: 8000, backoffJitterMs: 750 };

/** A model group as a rung, and what was not understood of it. */
interface ModelGroup {
  rung: Rung;
  unread: UnreadPart[];
}

/** One ladder for each model group: the group itself, and then every group that it falls back to. */
export function laddersOfConfig(config: LiteLlmConfig): Ladder[] {
  const { router, global, unread } = config;
  const deploymentsByName = groupDeployments(config);
  const groupNamed = (name: string): ModelGroup | undefined => {
    const deployments = deploymentsByName.get(name) ?? deploymentsMatching(name, config);
    return deployments.length > 0 ? toGroup(name, deployments, config) : undefined;
  };
  const fallbacks = readFallbacks(config);
  const mostDepth =
    router.at('max_fallbacks').count(MOST_RUNGS, unread) ??
    global.at('max_fallbacks').count(MOST_RUNGS, unread) ??
    DEFAULT_MAX_FALLBACKS;
  for (const [name, targets] of fallbacks) {
    if (name === '*' || targets.length === 0 || groupNamed(name) || bareNames(deploymentsByName).has(name)) continue;
    const problem = `fallbacks are given for ${shownName(name)}, which is not in model_list`;
    unread.push(targets[0].unread(problem, 'Check its spelling.', false));
  }

  return [...deploymentsByName].map(([name, [first]]) => {
    const ladder = { name, rungs: [] as Rung[], location: first.location, unread: [...unread] };
    // As in LiteLLM, a target's own fallbacks come before the next target, and each target tried adds one to the depth.
    const visit = (groupName: string, namedAt: ConfigValue, depth: number): void => {
      const group = groupNamed(groupName);
      if (ladder.rungs.length === MOST_RUNGS) {
        const problem = `the fallbacks of ${shownName(name)} lead through more than ${MOST_RUNGS} groups, and the rest was not counted`;
        ladder.unread.push(
          first.unread(problem, 'Lower max_fallbacks, or let fewer groups fall back to each other.', true),
        );
        return;
      }
      if (!group) {
        const problem = `the fallback to ${shownName(groupName)} was not counted, since it is not in model_list`;
        ladder.unread.push(namedAt.unread(problem, 'Check its spelling, or add it to model_list.', true));
        return;
      }
      ladder.rungs.push(group.rung);
      ladder.unread.push(...group.unread);
      if (depth >= mostDepth) return;
      const targets = fallbacks.get(groupName) ?? fallbacks.get(bareName(groupName)) ?? fallbacks.get('*') ?? [];
      for (const [i, target] of targets.filter((other) => other.text() !== groupName).entries())
        visit(target.text() ?? '', target, depth + i + 1);
    };
    visit(name, first, 0);
    return ladder;
  });
}

/** `openai/gpt-4o` without its provider. */
const bareName = (name: string): string => name.slice(name.indexOf('/') + 1);
const bareNames = (groups: Map<string, unknown>): Set<string> => new Set([...groups.keys()].map(bareName));

function groupDeployments({ deployments, router, unread }: LiteLlmConfig): Map<string, ConfigValue[]> {
  const groups = new Map<string, ConfigValue[]>();
  for (const deployment of deployments) {
    const name = deployment.at('model_name').text();
    if (name === undefined || !deployment.at('litellm_params').isMapping)
      unread.push(deployment.notUnderstood('a list of entries that each have a model_name and litellm_params'));
    else addTo(groups, name, deployment);
  }
  for (const alias of router.at('model_group_alias').entries()) {
    const group = groups.get(alias.text() ?? alias.at('model').text() ?? '');
    if (group) groups.set(alias.key, group);
    else
      unread.push(
        alias.unread(`the alias ${alias.shownKey} names no group of model_list`, 'Check its spelling.', false),
      );
  }
  return groups;
}

/** A fallback may also name a deployment's id or model, or fit a pattern such as `openai/*`. */
function deploymentsMatching(name: string, { deployments }: LiteLlmConfig): ConfigValue[] {
  return deployments.filter((deployment) => {
    const [before, after] = (deployment.at('model_name').text() ?? '').split('*');
    const fitsPattern = after !== undefined && name.startsWith(before) && name.endsWith(after);
    return fitsPattern || name === deployment.at('model_info').at('id').text() || name === modelOf(deployment);
  });
}

const modelOf = (deployment: ConfigValue): string | undefined => deployment.at('litellm_params').at('model').text();

/** The targets of each group, with `*` for the groups that have none of their own. */
function readFallbacks({ router, global, unread }: LiteLlmConfig): Map<string, ConfigValue[]> {
  const itemsOf = (key: string): ConfigValue[] => {
    const items = router.at(key).items(unread);
    return items.length > 0 ? items : global.at(key).items(unread);
  };
  const targetsOf = (items: ConfigValue[]): ConfigValue[] =>
    items.flatMap((item) => {
      const target = item.isMapping ? item.at('model') : item;
      unread.push(...strayKeys(item, []));
      if (target.text() !== undefined) return [target];
      unread.push(item.notUnderstood('a list of model groups'));
      return [];
    });
  const fallbacks = new Map<string, ConfigValue[]>();
  const entries = itemsOf('fallbacks');
  const isForAll = (entry: ConfigValue): boolean => !entry.isMapping || entry.at('model').text() !== undefined;
  if (entries.length > 0 && entries.every(isForAll)) return new Map([['*', targetsOf(entries)]]);
  for (const entry of entries) {
    const [targets, ...others] = entry.entries();
    if (!targets || others.length > 0)
      unread.push(entry.notUnderstood('a list of entries like { main: [backup] }, one group in each'));
    else if (!fallbacks.has(targets.key)) fallbacks.set(targets.key, targetsOf(targets.items(unread)));
  }
  const defaults = itemsOf('default_fallbacks');
  if (defaults.length > 0) fallbacks.set('*', targetsOf(defaults));
  return fallbacks;
}

/** A request goes to any one deployment of its group, so the group has the longest limits among them. */
function toGroup(name: string, deployments: ConfigValue[], config: LiteLlmConfig): ModelGroup {
  const { router, global } = config;
  const unread = deployments.flatMap((one) => [
    ...strayKeys(one, []),
    ...strayKeys(one.at('litellm_params'), DEPLOYMENT_KEYS),
  ]);
  const longest = (candidates: (params: ConfigValue) => ConfigValue[]): { ms?: number; setAt: ConfigValue } =>
    deployments
      .map((deployment) => {
        const setAt = candidates(deployment.at('litellm_params')).find(({ isSet, data }) => isSet && data !== 0);
        return { ms: setAt?.ms(unread), setAt: setAt ?? deployment };
      })
      .reduce((a, b) => ((b.ms ?? Number.POSITIVE_INFINITY) > (a.ms ?? Number.POSITIVE_INFINITY) ? b : a));
  const timeout = longest((params) => [
    params.at('timeout'),
    params.at('request_timeout'),
    router.at('timeout'),
    global.at('request_timeout'),
  ]);
  const rung: Rung = {
    provider: name,
    aliases: deployments.flatMap(ledgerNamesOf),
    timeoutMs: timeout.ms,
    firstTokenTimeoutMs: longest((params) => [params.at('stream_timeout'), router.at('stream_timeout')]).ms,
    retries: mostRetries(name, deployments, config, unread),
    ...BACKOFF,
    backoffMinMs: router.at('retry_after').ms(unread),
    location: timeout.setAt.location,
    origin: {
      format: 'litellm',
      places: deployments.map(({ source, path }) => ({ file: source.file ?? '', path: [...path, 'litellm_params'] })),
    },
  };
  return { rung, unread };
}

/** A call's first error sets the number of its retries, and each may then time out. So the largest number counts. */
function mostRetries(
  name: string,
  deployments: ConfigValue[],
  { router, global }: LiteLlmConfig,
  unread: UnreadPart[],
): number {
  const retriesAt = (value: ConfigValue): number | undefined => value.count(MOST_RETRIES, unread);
  const usual = retriesAt(router.at('num_retries')) ?? retriesAt(global.at('num_retries')) ?? DEFAULT_RETRIES;
  const ofGroup = router.at('model_group_retry_policy').at(name);
  const policy = ofGroup.isSet ? ofGroup : router.at('retry_policy');
  if (policy.isSet && !policy.isMapping)
    unread.push(policy.notUnderstood('a mapping, like { TimeoutErrorRetries: 1 }'));
  return [
    ...deployments.map((deployment) => retriesAt(deployment.at('litellm_params').at('num_retries')) ?? usual),
    ...policy.entries().map((value) => retriesAt(value) ?? 0),
  ].reduce((a, b) => Math.max(a, b));
}

/** A ledger names a rung after its model, and after the deployment where one model has several. */
function ledgerNamesOf(deployment: ConfigValue): string[] {
  const model = modelOf(deployment);
  if (model === undefined) return [];
  const id = deployment.at('model_info').at('id').text();
  return [model, bareName(model)].flatMap((name) => (id === undefined ? [name] : [`${name}@${id}`, name]));
}
