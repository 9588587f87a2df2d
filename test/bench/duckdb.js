// The peer: the same ledger in DuckDB, on all cores, and the check that both give the same numbers.
import { deepStrictEqual, ok } from 'node:assert';

const PERCENTILES = '[0.5, 0.95, 0.99]';

const FROM_OTLP = `
  select s.traceId run_id, s.name step, s.attributes[3].value.stringValue provider,
    epoch_ms(s.startTimeUnixNano::bigint // 1000000) "start", epoch_ms(s.endTimeUnixNano::bigint // 1000000) "end",
    (s.endTimeUnixNano::bigint - s.startTimeUnixNano::bigint) // 1000000 latency_ms, 0 cost_usd, if(s.status::json ->> 'code' = '2', 'error', 'ok') status
  from (select unnest(resourceSpans[1].scopeSpans[1].spans) s from SOURCE)`;

export function duckdbCommand(path, style) {
  const file =
    style === 'written dates' ? `read_csv('${path}', timestampformat = '%B %d, %Y %H:%M:%S.%g')` : `'${path}'`;
  const source = path === '-' ? "read_json('/dev/stdin')" : file;
  const hasFlows = style === 'parallel';
  const flow = hasFlows ? 'flow' : "'all' flow";
  const sql = `
    create table calls as ${(style === 'otlp' ? FROM_OTLP : 'select * from SOURCE').replace('SOURCE', source)};
    select ${flow}, step, provider, count(*) attempts, quantile_disc(latency_ms, ${PERCENTILES}) ms, sum(cost_usd) usd,
      count(*) filter (status = 'error') failures from calls group by all;
    select ${flow}, count(*) runs, quantile_disc(ms, ${PERCENTILES}) ms, quantile_disc(calls, ${PERCENTILES}) calls
    from (select ${hasFlows ? 'flow,' : ''} count(*) calls, epoch_ms(max("end")::timestamp) - epoch_ms(min("start")::timestamp) ms from calls group by run_id${hasFlows ? ', flow' : ''})
    group by all;`;
  return ['duckdb', '-jsonlines', '-c', sql];
}

/** Throws unless the percentiles of runs and of every rung are the very same. */
export function checkAgreement(report, duckdbOutput) {
  const rows = duckdbOutput
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  ok(rows.some(({ runs }) => runs) && rows.some(({ step }) => step));
  for (const { flow, runs: count, step, provider, attempts, ms } of rows) {
    const { runs, steps } = report.flows.find(({ name }) => name === flow);
    const rung = steps.find(({ name }) => name === step)?.rungs.find((other) => other.provider === provider);
    const ours = step ? [rung.attempts, rung.latencyMs] : [runs.count, runs.latencyMs];
    deepStrictEqual([ours[0], Object.values(ours[1])], [attempts ?? count, ms]);
  }
}
