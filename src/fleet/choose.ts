import { listed } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { MetricRole } from '../core/reports/fleet.js';
import { countOf } from '../stats/buckets.js';
import { bucketsOf } from '../stats/merge-buckets.js';
import { didYouMean } from '../stats/nearest-name.js';
import {
  CONVENTIONS,
  familyOf,
  LABELS,
  ONE_ATTEMPT,
  OPERATION,
  timesOneAttempt,
  WORKFLOW_OPERATION,
} from './conventions.js';
import type { Selection } from './selection.js';
import type { Families, Family, Reading, Series } from './series.js';

/** A metric to report. */
export interface Chosen {
  key: string;
  family: Family;
  role: MetricRole;
  /** The operation that it is narrowed to, where one metric holds both workflows and agents. */
  operation: string | null;
  /** The promises of its role are held against it. */
  isJudged: boolean;
  /** Which of the family's series belong to it. */
  takes(series: Series): boolean;
}

const isWorkflow = ({ labels }: Series): boolean => labels.get(LABELS.operation) === WORKFLOW_OPERATION;

const hasValues = ({ histograms }: Series): boolean => histograms.some((part) => countOf(bucketsOf(part)) > 0);

/**
 * The metrics to report: those of runs first, then the first token's, then the rest. Two histograms of runs may be of
 * different replicas or of the same runs twice, so each is judged and they are never added.
 */
export function chooseMetrics(families: Families, { metric, ttftMetric }: Selection): Chosen[] {
  const candidate = (name: string, role: MetricRole, takes: Chosen['takes'] = () => true): Chosen[] => {
    const key = familyOf(name);
    const family = families.get(key);
    return family ? [{ key, family, role, operation: null, isJudged: false, takes }] : [];
  };
  const conventional = (role: MetricRole): Chosen[] =>
    CONVENTIONS.flatMap((convention) => (convention.role === role ? candidate(convention.names[0], role) : []));
  const isUsed = ({ family, takes }: Chosen): boolean => family.series.some((one) => takes(one) && hasValues(one));
  // Before runs had a metric of their own, they were one operation among the others.
  const operations = candidate(OPERATION.names[0], 'run', ({ labels }) =>
    [WORKFLOW_OPERATION, 'invoke_agent'].includes(labels.get(LABELS.operation) ?? ''),
  );
  // Many fast inner agents would hide a slow workflow, so the two are never pooled.
  const apart = (chosen: Chosen): Chosen[] => {
    const parts = [WORKFLOW_OPERATION, 'invoke_agent'].map((operation, i) => ({
      ...chosen,
      operation,
      takes: (series: Series) => chosen.takes(series) && isWorkflow(series) === (i === 0),
    }));
    return parts.every(isUsed) ? parts : [chosen];
  };
  const runs = (metric ? candidate(metric, 'run') : [...conventional('run'), ...operations].filter(isUsed)).flatMap(
    apart,
  );
  const firstTokens = ttftMetric ? candidate(ttftMetric, 'first-token') : conventional('first-token').filter(isUsed);
  const calls = conventional('operation').map((chosen) => ({
    ...chosen,
    takes: (series: Series) => !runs.some(({ key, takes }) => key === chosen.key && takes(series)),
  }));
  const judged = [...runs, ...firstTokens.slice(0, 1)].map((chosen) => ({ ...chosen, isJudged: true }));
  return [...judged, ...[...firstTokens.slice(1), ...calls].filter(isUsed)];
}

/** Refuses a reading in which nothing has a value, or a metric that was asked for has none. */
export function requireValues(reading: Reading, { metric, ttftMetric, match }: Selection): void {
  const { families, names, source } = reading;
  const where = source.prometheus ? `the last ${source.window} at ${source.prometheus}` : listed(source.files, 3);
  const refuseEmpty = (candidates: Family[]): void => {
    if (candidates.some(({ series }) => series.some(hasValues))) return;
    const summaries = candidates.filter((family) => family.summaries > 0).map(({ name }) => name);
    if (summaries.length > 0) {
      throw new InputError(
        `${listed(summaries)} is a summary, and quantiles of replicas cannot be averaged or merged`,
        'Record it as a histogram: buckets can be added, and the quantile is then taken once.',
      );
    }
    throw new InputError(
      `no data: ${listed(
        candidates.map(({ name }) => name),
        3,
      )} has no values in ${where}`,
      match.length > 0 ? 'Check --match against the labels of the series.' : 'Try again once some runs have ended.',
    );
  };
  for (const name of [metric, ttftMetric].filter((asked) => asked !== undefined)) {
    const family = families.get(familyOf(name));
    if (!family)
      throw new InputError(
        `no data: there is no histogram ${name} in ${where}`,
        didYouMean(
          name,
          names.filter((other) => !timesOneAttempt(other)),
        ),
      );
    refuseEmpty([family]);
  }
  if (families.size === 0) {
    const offered = names.filter((name) => !timesOneAttempt(name));
    const timed = offered.filter((name) => /second|duration|latency|time|_ms$/.test(name));
    const likely = timed.filter((name) => /e2e|agent|run|workflow/.test(name));
    const offer = listed([...new Set([...likely, ...timed, ...offered])], 5);
    const remedy = offer
      ? `Name the one that times a run with --metric. There are ${offer}.`
      : 'Record runs in a histogram, like gen_ai.invoke_agent.duration.';
    const fix = offered.length < names.length ? `${remedy} ${ONE_ATTEMPT}` : remedy;
    throw new InputError(
      `no data: there is no GenAI histogram in ${where}`,
      fix,
      undefined,
      likely[0] ? ['--metric', likely[0]] : undefined,
    );
  }
  refuseEmpty([...families.values()]);
}
