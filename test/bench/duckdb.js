// The peer: the same ledger in DuckDB, on all cores, and the check that both give the same numbers.
// DuckDB is told each file's format and the types of just the columns that it needs, so it detects and loads nothing else.
import { ok } from 'node:assert';

const PERCENTILES = '[0.5, 0.95, 0.99]';

const json = (path, columns, more = '') =>
  `read_json('${path}', format = 'newline_delimited', columns = {${columns}}${more})`;

const FLAT = `run_id: 'varchar', step: 'varchar', provider: 'varchar', start: 'timestamp', latency_ms: 'int',
  status: 'varchar', cost_usd: 'double', input_tokens: 'int', output_tokens: 'int'`;
const flat = (source, flow = "'all'") => `
  select ${flow} flow, run_id, step, provider, epoch_ms(start) from_ms, latency_ms ms, status = 'error' failed, cost_usd,
    input_tokens, output_tokens from ${source}`;
const csv = (path, options = '') =>
  flat(`read_csv('${path}', header = true, sample_size = 100, types = {${FLAT}}${options})`);

const attribute = (key, type) => `list_filter(s.attributes, lambda a: a.key = 'gen_ai.${key}')[1].value.${type}`;
const OTLP_SPAN = JSON.stringify({
  traceId: 'varchar',
  name: 'varchar',
  startTimeUnixNano: 'bigint',
  endTimeUnixNano: 'bigint',
  status: { code: 'int' },
  attributes: [{ key: 'varchar', value: { intValue: 'int' } }],
});

/** For each style of ledger, the query that gives its calls. */
const CALLS = {
  jsonl: (path) => flat(json(path === '-' ? '/dev/stdin' : path, FLAT)),
  parallel: (path) => flat(json(path, `${FLAT}, flow: 'varchar'`), 'flow'),
  csv,
  parquet: (path) => flat(`read_parquet('${path}')`),
  'written dates': (path) => csv(path, ", delim = ';', timestampformat = '%B %d, %Y %H:%M:%S.%g'"),
  litellm: (path) => `
    select 'all' flow, trace_id run_id, 'completion' step, model provider, startTime * 1000 from_ms,
      (endTime - startTime) * 1000 ms, status = 'failure' failed, response_cost cost_usd, prompt_tokens input_tokens,
      completion_tokens output_tokens
    from ${json(
      path,
      `trace_id: 'varchar', model: 'varchar', startTime: 'double', endTime: 'double', status: 'varchar',
       response_cost: 'double', prompt_tokens: 'int', completion_tokens: 'int'`,
    )}`,
  agents: (path) => `
    select 'all' flow, trace_id run_id, coalesce(span_data.name, span_data.model) step, span_data.model provider,
      epoch_ms(started_at) from_ms, epoch_ms(ended_at) - epoch_ms(started_at) ms, error is not null failed, 0 cost_usd,
      span_data.usage.input_tokens, span_data.usage.output_tokens
    from ${json(
      path,
      `trace_id: 'varchar', started_at: 'timestamp', ended_at: 'timestamp', error: 'struct(message varchar)',
       span_data: 'struct(name varchar, model varchar, usage struct(input_tokens int, output_tokens int))'`,
    )} where trace_id is not null`,
  // Reading the nested lists as typed columns takes DuckDB four times as long as this.
  otlp: (path) => `
    select 'all' flow, s.traceId run_id, s.name step, if(s.name like 'chat %', s.name[6:], null) provider,
      s.startTimeUnixNano // 1000000 from_ms, (s.endTimeUnixNano - s.startTimeUnixNano) // 1000000 ms,
      s.status.code = 2 failed, 0 cost_usd, ${attribute('usage.input_tokens', 'intValue')} input_tokens,
      ${attribute('usage.output_tokens', 'intValue')} output_tokens
    from (select from_json(span, '${OTLP_SPAN}') s
      from (select unnest(json_extract(json, '$.resourceSpans[*].scopeSpans[*].spans[*]')) span
        from read_ndjson_objects('${path}')))`,
};

export function duckdbCommand(path, style) {
  const calls = CALLS[style] ?? (style.endsWith('csv') ? CALLS.csv : CALLS.jsonl);
  const sql = `
    set preserve_insertion_order = false;
    with calls as materialized (${calls(path)})
    select flow, step, provider, count(*) count, quantile_disc(ms, ${PERCENTILES}) ms, sum(cost_usd) usd,
      count(*) filter (failed) failures, sum(input_tokens) input_tokens, sum(output_tokens) output_tokens
    from calls group by flow, step, provider
    union all by name
    select flow, count(*) count, quantile_disc(ms, ${PERCENTILES}) ms, quantile_disc(calls, ${PERCENTILES}) calls
    from (select flow, count(*) calls, max(from_ms + ms) - min(from_ms) ms from calls group by flow, run_id)
    group by flow;`;
  return ['duckdb', '-jsonlines', '-c', sql];
}

/** Throws unless the counts and percentiles of runs, and of every rung that has a provider, agree to 10 microseconds. */
export function checkAgreement(report, duckdbOutput) {
  const rows = duckdbOutput
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ step, provider }) => !step || provider);
  ok(rows.some(({ step }) => !step) && rows.some(({ step }) => step));
  for (const { flow, step, provider, count, ms } of rows) {
    const { runs, steps } = report.flows.find(({ name }) => name === flow);
    const rung = steps.flatMap(({ rungs }) => rungs).find((other) => other.provider === provider);
    const { p50, p95, p99 } = (step ? rung : runs).latencyMs;
    const [ours, theirs] = [
      [step ? rung.attempts : runs.count, p50, p95, p99],
      [count, ...ms],
    ];
    ok(
      ours.every((value, i) => Math.abs(value - theirs[i]) < 0.01),
      `${provider ?? 'runs'}: ${ours} against ${theirs}`,
    );
  }
}
