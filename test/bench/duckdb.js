// The peer: the same ledger in DuckDB, on all cores, and the check that both give the same numbers.
import { deepStrictEqual } from 'node:assert';

const PERCENTILES = '[0.5, 0.95, 0.99]';

const FROM_OTLP = `
  select s.traceId run_id, s.name step, s.attributes[3].value.stringValue provider,
    epoch_ms(s.startTimeUnixNano::bigint // 1000000) "start", epoch_ms(s.endTimeUnixNano::bigint // 1000000) "end",
    (s.endTimeUnixNano::bigint - s.startTimeUnixNano::bigint) // 1000000 latency_ms, 0 cost_usd, if(s.status::json ->> 'code' = '2', 'error', 'ok') status
  from (select unnest(resourceSpans[1].scopeSpans[1].spans) s from SOURCE)`;

export function duckdbCommand(path, style) {
  const source = path === '-' ? "read_json('/dev/stdin')" : `'${path}'`;
  const sql = `
    create table calls as ${(style === 'otlp' ? FROM_OTLP : 'select * from SOURCE').replace('SOURCE', source)};
    select step, provider, count(*) attempts, quantile_disc(latency_ms, ${PERCENTILES}) ms, sum(cost_usd) usd,
      count(*) filter (status = 'error') failures from calls group by all;
    select count(*) runs, quantile_disc(ms, ${PERCENTILES}) ms, quantile_disc(calls, ${PERCENTILES}) calls
    from (select count(*) calls, epoch_ms(max("end")::timestamp) - epoch_ms(min("start")::timestamp) ms from calls group by run_id);`;
  return ['duckdb', '-jsonlines', '-c', sql];
}

/** Throws unless the percentiles of runs and of every rung are the very same. */
export function checkAgreement(report, duckdbOutput) {
  const rows = duckdbOutput
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const [{ runs, steps }] = report.flows;
  const { runs: count, ms } = rows.pop();
  deepStrictEqual([runs.count, Object.values(runs.latencyMs)], [count, ms]);
  for (const { step, provider, attempts, ms: rungMs } of rows) {
    const rung = steps.find(({ name }) => name === step).rungs.find((other) => other.provider === provider);
    deepStrictEqual([rung.attempts, Object.values(rung.latencyMs)], [attempts, rungMs]);
  }
}
