import { DRIFT } from '../../checks/drift.js';
import { BURN_WINDOWS_MS } from '../../checks/error-budget.js';
import { SECOND_MS, writeDuration } from '../../core/duration.js';
import { InputError } from '../../core/input-error.js';
import { groupBy } from '../../core/lists.js';
import { chooseMetrics } from '../choose.js';
import { AGENT_LABEL, COUNTERS, familyOf, isCountedBeside, LABELS, underscored, unitMsOf } from '../conventions.js';
import type { Matcher } from '../matcher.js';
import type { FleetRequest } from '../measure.js';
import { promDuration, selector } from '../promql.js';
import { isWanted, overflowMatchers } from '../selection.js';
import type { Families, Family, History, Reading, Series } from '../series.js';
import type { ServerOptions } from './client.js';
import { countedIn, RemoteMetric } from './remote-metric.js';
import { Server } from './server.js';

/** Asks a server for the wanted histograms. `windowsMs` are the windows of the flows' SLOs. */
export async function readServer(options: ServerOptions, request: FleetRequest, windowsMs: number[]): Promise<Reading> {
  if (!windowsMs.every((ms) => ms >= SECOND_MS))
    throw new InputError('a window under 1s holds no scrapes', 'Write it like --window 1h.');
  const server = await Server.open(options);
  const longestMs = Math.max(...windowsMs);
  const [metrics, labels] = await Promise.all([server.names('metrics', longestMs), server.names('labels', longestMs)]);
  const stems = (suffix: string): string[] =>
    metrics.filter((name) => name.endsWith(suffix)).map((name) => name.slice(0, -suffix.length));
  // Prometheus 3 may keep the dots in a label's name.
  const spelt = (label: string): string =>
    labels.includes(label) ? label : (labels.find((name) => underscored(name) === label) ?? label);
  const respelt = (matchers: Matcher[]): Matcher[] =>
    matchers.map((matcher) => ({ ...matcher, label: spelt(matcher.label) }));
  const match = respelt(request.match);
  const kept = [...Object.values(LABELS), AGENT_LABEL, request.flowLabel, request.cancelled?.label, request.by];
  const by = [...new Set(kept.flatMap((label) => (label ? [spelt(label)] : [])))];

  const families: Families = new Map();
  const remotes = new Map<string, RemoteMetric[]>();
  const histograms = stems('_bucket');
  const wanted = [...new Set([...histograms, ...stems('_count')])].filter((name) => isWanted(name, request)).sort();
  for (const [key, names] of groupBy(wanted, familyOf)) {
    const remotesOf = (matchers: Matcher[]): RemoteMetric[] =>
      names
        .filter((name) => histograms.includes(name))
        .map((name) => new RemoteMetric(server, name, unitMsOf(name, undefined, request.unit), matchers, by));
    const spellings = remotesOf(match);
    const overflows = labels.includes(spelt(LABELS.overflow))
      ? remotesOf(respelt(overflowMatchers(request.match)))
      : [];
    const family: Family = {
      name: names[names.length - 1],
      series: await gather(spellings, (remote) => remote.whole(longestMs)),
      summaries: await countSummaries(
        server,
        names.filter((name) => metrics.includes(name)),
        match,
        longestMs,
      ),
      overflow: await gather(overflows, (remote) => remote.whole(longestMs)),
      mostSeries: Math.max(0, ...(await Promise.all(spellings.map((remote) => remote.mostSeries())))),
    };
    families.set(key, family);
    remotes.set(key, spellings);
  }
  const counts = new Map<number, Series[]>();
  for (const ms of new Set(windowsMs)) {
    const stored = COUNTERS.filter((name) => metrics.includes(name));
    counts.set(ms, (await Promise.all(stored.map((name) => countedIn(server, selector(name, match), by, ms)))).flat());
  }
  for (const [key, family] of families) {
    if (isCountedBeside(key)) family.unmeasured = (ms) => counts.get(ms) ?? counts.get(longestMs) ?? [];
  }
  for (const { key, family, isJudged } of chooseMetrics(families, request)) {
    if (isJudged) family.history ??= await historyOf(remotes.get(key) ?? [], windowsMs);
  }
  const source = { files: [], formats: [], prometheus: server.address, window: writeDuration(longestMs), notes: [] };
  return { families, names: histograms, source };
}

async function countSummaries(server: Server, names: string[], match: Matcher[], windowMs: number): Promise<number> {
  let count = 0;
  for (const name of names) {
    const quantiles = selector(name, [...match, { label: 'quantile', operator: '!=', value: '' }]);
    const [found] = await server.query(
      `count(count without (quantile) (last_over_time(${quantiles}[${promDuration(windowMs)}])))`,
    );
    count += found?.value ?? 0;
  }
  return count;
}

async function gather(remotes: RemoteMetric[], ask: (remote: RemoteMetric) => Promise<Series[]>): Promise<Series[]> {
  return (await Promise.all(remotes.map(ask))).flat();
}

async function historyOf(remotes: RemoteMetric[], windowsMs: number[]): Promise<History> {
  const covers = async (ms: number): Promise<boolean> =>
    (await Promise.all(remotes.map((remote) => remote.covers(ms)))).includes(true);
  const earlier = await gather(remotes, (remote) => remote.during(DRIFT.earlierMs, DRIFT.recentMs));
  const history: History = { last: new Map(), whole: new Map(), earlier, coveredMs: 0 };
  const longestMs = Math.max(...windowsMs);
  for (const ms of new Set(windowsMs)) {
    if (ms < longestMs) history.whole.set(ms, await gather(remotes, (remote) => remote.whole(ms)));
  }
  // Data that reaches back over one window covers all the shorter ones.
  for (const ms of [...new Set([longestMs, ...BURN_WINDOWS_MS])].sort((a, b) => b - a)) {
    if (history.coveredMs === 0 && (await covers(ms))) history.coveredMs = ms;
    if (history.coveredMs > 0 && BURN_WINDOWS_MS.includes(ms)) {
      history.last.set(ms, await gather(remotes, (remote) => remote.during(ms)));
    }
  }
  return history;
}
