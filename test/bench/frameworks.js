// Writes the simulated agent's runs as three frameworks would log them, payloads and all. Each gives a run's records.
import { random } from './agent.js';

const WORDS =
  'the a of search result page answer source model latency question user found which "quoted" 2026 data.\n'.split(' ');
const { uniform, around, hex } = random(99);
const PROSE = Array.from({ length: 40_000 }, () => WORDS[Math.floor(uniform() * WORDS.length)]).join(' ');

/** Text of about this length that no other record is likely to have. */
function prose(length) {
  const from = Math.floor(uniform() * (PROSE.length / 2));
  return PROSE.slice(from, from + around(length, 0.4));
}

const nulls = (prefix, names) => Object.fromEntries(names.split(' ').map((name) => [prefix + name, null]));
const isModelCall = ({ model }) => model !== undefined;

/** JSON as Python writes it, with a space after each colon and comma. */
export const pythonJson = (value) => JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '');

const PRICED =
  'token token_flex token_priority token_batches token_above_128k_tokens token_above_200k_tokens token_above_272k_tokens character character_above_128k_tokens query second audio_token image_token image audio_per_second video_per_second reasoning_token';
const FEATURES =
  'system_messages response_schema vision function_calling tool_choice assistant_prefill prompt_caching audio_input audio_output pdf_input embedding_image_input native_streaming web_search url_context reasoning computer_use';
const PARAMETERS =
  'frequency_penalty logit_bias logprobs top_logprobs max_tokens max_completion_tokens modalities prediction n presence_penalty seed stop stream stream_options temperature top_p tools tool_choice function_call functions max_retries extra_headers parallel_tool_calls audio web_search_options service_tier response_format user';

/** LiteLLM repeats its whole price sheet for the model in every row. */
const priceSheet = (model) => ({
  key: model,
  max_tokens: 1024 * model.length,
  ...nulls('input_cost_per_', PRICED),
  ...nulls('output_cost_per_', PRICED),
  ...nulls('cache_read_input_cost_per_', PRICED),
  input_cost_per_token: model.length * 1e-8,
  ...Object.fromEntries(FEATURES.split(' ').map((name, i) => [`supports_${name}`, i % 3 ? true : null])),
  supported_openai_params: PARAMETERS.split(' '),
});

/** LiteLLM's logging payload, about 6 KB for each request. Every call of the run is taken for a model call. */
export function liteLlmRecords(rows) {
  return rows.map(({ run_id, step, provider: model, start, end, status, cost_usd }) => {
    const [startTime, endTime] = [start, end].map((time) => Date.parse(time) / 1000);
    const [prompt_tokens, completion_tokens] = [around(2000, 0.5), around(100, 0.5)];
    const counts = { total_tokens: prompt_tokens + completion_tokens, prompt_tokens, completion_tokens };
    const usage = { ...counts, completion_tokens_details: null, prompt_tokens_details: null };
    const id = `chatcmpl-${hex(12)}`;
    const deployment = { api_base: `https://${model}.example.com/v1`, model_id: model };
    const isFailed = status !== 'ok';
    const message = { content: prose(150), role: 'assistant', tool_calls: null, function_call: null };
    return {
      id,
      trace_id: run_id,
      call_type: 'acompletion',
      cache_hit: null,
      stream: null,
      status: isFailed ? 'failure' : 'success',
      status_fields: { llm_api_status: isFailed ? 'failure' : 'success', guardrail_status: 'not_run' },
      custom_llm_provider: 'openai',
      saved_cache_cost: 0,
      startTime,
      endTime,
      completionStartTime: endTime,
      response_time: endTime - startTime,
      model,
      metadata: {
        ...nulls(
          'user_api_key_',
          'hash alias spend max_budget budget_reset_at team_id org_id project_id user_id team_alias user_email end_user_id request_route',
        ),
        ...nulls(
          '',
          'spend_logs_metadata requester_ip_address user_agent requester_metadata prompt_management_metadata',
        ),
        applied_guardrails: [],
        ...nulls('', 'mcp_tool_call_metadata vector_store_request_metadata'),
        usage_object: usage,
        ...nulls('', 'requester_custom_headers cold_storage_object_key user_api_key_auth_metadata team_alias team_id'),
      },
      cache_key: null,
      response_cost: cost_usd,
      cost_breakdown: {
        input_cost: prompt_tokens * 1.5e-7,
        output_cost: completion_tokens * 6e-7,
        total_cost: cost_usd,
        tool_usage_cost: 0,
        discount_percent: 0,
        margin_percent: 0,
      },
      ...counts,
      request_tags: [step],
      end_user: '',
      ...deployment,
      model_group: step,
      requester_ip_address: null,
      user_agent: null,
      messages: [{ role: 'user', content: prose(350) }],
      response: isFailed
        ? {}
        : {
            id,
            created: Math.floor(startTime),
            model,
            object: 'chat.completion',
            choices: [{ finish_reason: 'stop', index: 0, message }],
            usage,
          },
      model_parameters: { stream: false },
      hidden_params: {
        ...deployment,
        response_cost: cost_usd,
        additional_headers: {},
        litellm_overhead_time_ms: around(2500, 0.3) / 1000,
        litellm_model_name: model,
      },
      model_map_information: { model_map_key: model, model_map_value: priceSheet(model) },
      error_str: isFailed ? 'litellm.InternalServerError: the provider is overloaded' : null,
      error_information: {
        error_code: isFailed ? '500' : '',
        error_class: isFailed ? 'InternalServerError' : '',
        llm_provider: '',
        traceback: '',
        error_message: '',
      },
      guardrail_information: null,
      standard_built_in_tools_params: { web_search_options: null, file_search: null },
    };
  });
}

/** Spans of the OpenAI Agents SDK. Each model call holds the whole conversation so far. */
export function agentsRecords(rows) {
  const trace_id = `trace_${rows[0].run_id.replaceAll('-', '')}`;
  const root = `span_${hex(24)}`;
  const span = (id, parent_id, { start, end, status }, span_data) => ({
    object: 'trace.span',
    id,
    trace_id,
    parent_id,
    started_at: start,
    ended_at: end,
    span_data,
    error: status === 'error' ? { message: 'Error running tool', data: { error: 'Error: unavailable' } } : null,
  });
  const input = [
    { role: 'system', content: PROSE.slice(0, 500) },
    { role: 'user', content: prose(150) },
  ];
  const spans = rows.map((row) => {
    const { step, model, input_tokens, output_tokens } = row;
    const [id, output] = [`span_${hex(24)}`, prose(400)];
    if (isModelCall(row)) {
      const data = { type: 'generation', input: [...input], output: [{ role: 'assistant', content: output }], model };
      return span(id, root, row, {
        ...data,
        model_config: { temperature: 0.2 },
        usage: { input_tokens, output_tokens },
      });
    }
    const call = {
      id: `call_${hex(12)}`,
      type: 'function',
      function: { name: step, arguments: JSON.stringify({ query: prose(40) }) },
    };
    input.push(
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: output },
    );
    return span(id, root, row, { type: 'function', name: step, input: call.function.arguments, output });
  });
  const agent = {
    type: 'agent',
    name: 'research',
    handoffs: [],
    tools: ['search', 'fetch', 'rerank'],
    output_type: 'text',
  };
  return [
    { object: 'trace', id: trace_id, workflow_name: 'research', group_id: null, metadata: {} },
    ...spans,
    span(root, null, { start: rows[0].start, end: rows.at(-1).end }, agent),
  ];
}

function otlpValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(otlpValue) } };
  if (typeof value === 'string') return { stringValue: value };
  return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
}

/** Spans of the AI SDK 7 as OTLP/JSON, about 800 bytes each: an agent, its steps, and their calls. */
export function aiSdkSpans(rows) {
  const span = (name, parentSpanId, { start, end, status }, attributes) => ({
    traceId: rows[0].run_id.replaceAll('-', ''),
    spanId: hex(16),
    parentSpanId,
    name,
    kind: 1,
    startTimeUnixNano: `${Date.parse(start)}000000`,
    endTimeUnixNano: `${Date.parse(end)}000000`,
    attributes: Object.entries(attributes).map(([key, value]) => ({ key: `gen_ai.${key}`, value: otlpValue(value) })),
    droppedAttributesCount: 0,
    events: [],
    droppedEventsCount: 0,
    status: { code: status === 'error' ? 2 : 0 },
    links: [],
    droppedLinksCount: 0,
    flags: 257,
  });
  const ofModel = ({ model, input_tokens, output_tokens }) => ({
    'provider.name': 'openai.chat',
    'request.model': model,
    'response.finish_reasons': ['stop'],
    'usage.input_tokens': input_tokens,
    'usage.output_tokens': output_tokens,
    'usage.cache_read.input_tokens': 0,
  });
  const [first, last] = [rows[0], rows.at(-1)];
  const agent = { 'operation.name': 'invoke_agent', 'agent.name': 'answer', ...ofModel(last) };
  const root = span(`invoke_agent ${last.model}`, undefined, { start: first.start, end: last.end }, agent);
  const steps = [{ start: first.start, end: rows.at(-2).end }, last].map(({ start, end }, i) =>
    span(`step ${i + 1}`, root.spanId, { start, end }, { 'operation.name': 'agent_step' }),
  );
  const calls = rows.map((row) => {
    const [{ spanId }, seconds] = [steps[row === last ? 1 : 0], row.latency_ms / 1000];
    if (!isModelCall(row)) {
      const tool = { 'tool.name': row.step, 'tool.call.id': `c${hex(8)}`, 'tool.type': 'function' };
      return span(`execute_tool ${row.step}`, spanId, row, {
        'operation.name': 'execute_tool',
        ...tool,
        'execute_tool.duration': seconds,
      });
    }
    return span(`chat ${row.model}`, spanId, row, {
      'operation.name': 'chat',
      ...ofModel(row),
      'client.operation.duration': seconds,
      'client.operation.time_to_first_chunk': seconds * (0.2 + 0.3 * uniform()),
      'client.operation.time_per_output_chunk': seconds / (1 + row.output_tokens),
      'response.id': `r${hex(8)}`,
      'response.model': row.model,
    });
  });
  return [...calls, ...steps, root];
}

export const otlpExport = (spans) =>
  `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"support"}}],"droppedAttributesCount":0},"scopeSpans":[{"scope":{"name":"gen_ai"},"spans":[${spans.join(',')}]}]}]}\n`;
