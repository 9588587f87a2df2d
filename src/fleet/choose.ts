import type { MetricRole } from '../core/reports/fleet.js';
import { countOf } from '../stats/buckets.js';
import { bucketsOf } from '../stats/merge-buckets.js';
import { AGENT_OPERATION, CONVENTIONS, familyOf, LABELS, OPERATION, WORKFLOW_OPERATION } from './conventions.js';
import type { Selection } from './selection.js';
import type { Families, Family, Series } from './series.js';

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

export const hasValues = ({ histograms }: Series): boolean => histograms.some((part) => countOf(bucketsOf(part)) > 0);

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
    [WORKFLOW_OPERATION, AGENT_OPERATION].includes(labels.get(LABELS.operation) ?? ''),
  );
  // Many fast inner agents would hide a slow workflow, so the two are never pooled.
  const apart = (chosen: Chosen): Chosen[] => {
    const parts = [WORKFLOW_OPERATION, AGENT_OPERATION].map((operation, i) => ({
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
