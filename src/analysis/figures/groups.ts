import { Kind, type TextColumn } from '../../core/call-table.js';
import { byText, groupBy } from '../../core/lists.js';
import type { GroupFigures } from '../../core/reports/analyze.js';
import { callsIn } from '../../core/run-table.js';
import { groupByKey } from '../../runs/ordering.js';
import { percentilesByKey, percentilesOf } from '../../stats/percentile.js';
import { isMeasured } from '../call-tally.js';
import { didWork, type FlowRuns, valuesOf } from '../flows.js';
import { holdTo } from '../promises.js';

/** The figures of `--by`, slowest first. A run whose rows differ in the field counts under each of its values. */
export function measureGroups(flowRuns: FlowRuns, { codes, names }: TextColumn): GroupFigures[] {
  const { runs, included, flow } = flowRuns;
  const { firstCall, calls } = runs;
  const mostCalls = callsIn(runs, included);
  const [callGroups, callsMs] = [new Int32Array(mostCalls), new Float64Array(mostCalls)];
  const [runGroups, memberRuns] = [0, 1].map(() => new Int32Array(mostCalls + included.length));
  const groups: { code: number; index: number; lastRun: number }[] = [];
  const byCode: typeof groups = [];
  const groupOf = (code: number): (typeof groups)[number] => {
    if (!byCode[code]) {
      byCode[code] = { code, index: groups.length, lastRun: -1 };
      groups.push(byCode[code]);
    }
    return byCode[code];
  };
  const codeOf = (run: number): number => codes[runs.record[run] >= 0 ? runs.record[run] : runs.firstRow[run]];
  let [callCount, members] = [0, 0];
  const enter = (run: number, code: number): void => {
    const group = groupOf(code);
    if (group.lastRun === run || !(runs.latencyMs[run] >= 0)) return;
    group.lastRun = run;
    runGroups[members] = group.index;
    memberRuns[members++] = run;
  };
  for (const run of included) {
    const ofRun = codeOf(run);
    const before = members;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      const row = calls.attemptRows[calls.firstAttempt[call + 1] - 1];
      const code = codes[row] || (runs.record[run] >= 0 ? ofRun : 0);
      if (code !== 0) enter(run, code);
      if (calls.kind[call] === Kind.Queue || !isMeasured(calls.latencyMs[call], calls.status[call])) continue;
      callGroups[callCount] = groupOf(code).index;
      callsMs[callCount++] = calls.latencyMs[call];
    }
    if (ofRun !== 0 || members === before) enter(run, ofRun);
  }
  const callsOf = percentilesByKey(callsMs.subarray(0, callCount), callGroups.subarray(0, callCount), groups.length);
  const { order, bounds } = groupByKey(runGroups.subarray(0, members), groups.length);
  const grouped = order ? order.map((i) => memberRuns[i]) : memberRuns;
  const unmeasured = groupBy(flowRuns.unmeasured, codeOf);
  const slowness = ({ latencyMs, callLatencyMs }: GroupFigures): number => (latencyMs ?? callLatencyMs)?.p95 ?? 0;
  return callsOf
    .map(({ count, percentiles }, i): GroupFigures => {
      const counted = grouped.subarray(bounds[i], bounds[i + 1]);
      const successful = counted.filter((run) => didWork(runs, run));
      const own = {
        ...flowRuns,
        counted,
        successful,
        unmeasured: Int32Array.from(unmeasured.get(groups[i].code) ?? []),
      };
      return {
        name: names.nameOf(groups[i].code) || '(none)',
        runs: counted.length,
        latencyMs: percentilesOf(valuesOf(runs.latencyMs, counted)),
        verdict: holdTo(own, runs.latencyMs, flow.budgetMs)?.verdict ?? null,
        calls: count,
        callLatencyMs: percentiles,
      };
    })
    .filter((group) => group.runs + group.calls > 0)
    .sort((a, b) => slowness(b) - slowness(a) || byText(a.name, b.name));
}
