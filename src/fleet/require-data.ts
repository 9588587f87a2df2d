import { listed, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { namesOf } from '../core/lists.js';
import { didYouMean } from '../stats/nearest-name.js';
import { hasValues } from './choose.js';
import { familyOf, ONE_ATTEMPT, timesOneAttempt } from './conventions.js';
import type { FleetRequest, Measured } from './measure.js';
import type { Selection } from './selection.js';
import type { Family, Reading } from './series.js';

/** Refuses a reading in which nothing has a value, or a metric that was asked for has none. */
export function requireValues(reading: Reading, { metric, ttftMetric, match }: Selection): void {
  const { families, names, source } = reading;
  const where = source.prometheus ? `the last ${source.window} at ${source.prometheus}` : listed(source.files, 3);
  const offered = names.filter((name) => !timesOneAttempt(name));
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
      `no data: ${listed(namesOf(candidates), 3)} has no values in ${where}`,
      match.length > 0 ? 'Check --match against the labels of the series.' : 'Try again once some runs have ended.',
    );
  };
  for (const name of [metric, ttftMetric].filter((asked) => asked !== undefined)) {
    const family = families.get(familyOf(name));
    if (!family) throw new InputError(`no data: there is no histogram ${name} in ${where}`, didYouMean(name, offered));
    refuseEmpty([family]);
  }
  if (families.size === 0) {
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

/** Refuses metrics that give no percentile, and a `--by` label that no series has. */
export function requireFigures(measured: Measured[], { by }: FleetRequest): void {
  const lead = measured.find(({ metric }) => metric.count > 0);
  if (!lead) {
    const names = listed(namesOf(measured.map(({ metric }) => metric)), 3);
    throw new InputError(
      `no data: ${names} has no run that was not cancelled`,
      'Check --cancelled, or try again later.',
    );
  }
  if (!lead.metric.latencyMs) {
    const problem =
      lead.layouts > 1 ? 'share no bucket boundary, so they cannot be merged exactly' : 'have no bucket boundary';
    const fix = 'Give every replica the same boundaries, or read those that agree on their own.';
    throw new InputError(`the series of ${lead.metric.name} ${problem}`, fix);
  }
  const labels = new Set(measured.flatMap(({ series }) => series.flatMap((one) => [...one.labels.keys()])));
  if (by !== null && !labels.has(by)) {
    throw new InputError(`no series has the label ${quote(by)}`, didYouMean(by, [...labels].sort()));
  }
}
