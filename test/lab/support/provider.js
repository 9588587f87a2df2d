// A mock of a model provider (OpenAI's chat protocol) and of a search service, on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const SPEED = { baseMs: 40, outputTokensPerSecond: 1000, msPer1kInputTokens: 20, searchMs: 40 };
const CHARACTERS_PER_TOKEN = 4;
const TOKENS_PER_CHUNK = 25;
/** Every search result starts with this, so that the mock can tell how far a run has come. */
const RESULT_MARK = 'FOUND';

/** A spread from 0 to 1 that depends on the run alone, so that every test sees the same agent. */
const spread = (run) => (run * 0.618034) % 1;

/**
 * Starts the mock. `behave` is given each request as `{ run, name, turn, attempt, tool }`, where `name` is the model or
 * `search`, `turn` counts the results so far, and `tool` is the one on offer. It may return any of:
 * `stallMs`, `status`, `retryAfterMs`, `outputTokens`, `resultTokens`, and `turns` (how many results the model wants).
 */
export async function startProvider(behave = () => undefined) {
  const requests = [];

  function admit(text, name, turn, tool) {
    const run = Number(/question (\d+)/.exec(text)[1]);
    const call = `${run} ${turn} ${name === 'search' ? 'search' : `model ${tool}`}`;
    const request = { run, name, turn, tool, call, attempt: requests.filter((other) => other.call === call).length };
    requests.push(request);
    return { request, ...behave(request) };
  }

  async function search(query, response, signal) {
    const turn = Number(/turn (\d+)/.exec(query)?.[1] ?? 0);
    const { request, stallMs = 0, status = 200, resultTokens = 200 } = admit(query, 'search', turn);
    await sleep(stallMs + SPEED.searchMs * (1 + spread(request.run) / 2), null, { signal });
    response.writeHead(status).end(RESULT_MARK.padEnd(resultTokens * CHARACTERS_PER_TOKEN, ' abc'));
  }

  async function chat({ model, messages, tools, stream }, response, signal) {
    const prompt = JSON.stringify(messages);
    const turn = messages.filter(({ role }) => role === 'tool').length || Number(prompt.includes(RESULT_MARK));
    const tool = tools?.[0].function;
    const { request, stallMs = 0, status, retryAfterMs, turns = 1, ...asked } = admit(prompt, model, turn, tool?.name);
    const inputTokens = Math.ceil(prompt.length / CHARACTERS_PER_TOKEN);
    await sleep(stallMs + SPEED.baseMs + (SPEED.msPer1kInputTokens * inputTokens) / 1000, null, { signal });
    if (status) return refuse(response, status, retryAfterMs);

    const wantsTool = tool && turn < turns;
    const outputTokens = wantsTool ? 20 : (asked.outputTokens ?? 40 + Math.round(40 * spread(request.run)));
    const reply = {
      head: { id: `chatcmpl-${requests.indexOf(request)}`, created: Math.floor(Date.now() / 1000), model },
      toolCalls: wantsTool ? [toolCall(tool, request)] : undefined,
      finishReason: wantsTool ? 'tool_calls' : 'stop',
      usage: { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: inputTokens + outputTokens },
    };
    return (stream ? sendStream : sendWhole)(reply, response, signal);
  }

  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    try {
      if (pathname === '/search') await search(searchParams.get('q'), response, gone.signal);
      else if (pathname === '/v1/chat/completions') await chat(await json(request), response, gone.signal);
      else response.writeHead(404).end();
    } catch (error) {
      if (!gone.signal.aborted && !request.errored) throw error;
    }
  });
  // A connection that closes while a client reuses it would be a failure that no test asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

const words = (tokens) => 'abc '.repeat(tokens);
const writingMs = (tokens) => (1000 * tokens) / SPEED.outputTokensPerSecond;

function toolCall({ name, parameters }, { run, turn }) {
  const input = { [Object.keys(parameters.properties)[0]]: `question ${run} turn ${turn}` };
  const id = `call_${name}_${run}_${turn}`;
  return { index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(input) } };
}

function refuse(response, status, retryAfterMs) {
  const wait = retryAfterMs && { 'retry-after': Math.ceil(retryAfterMs / 1000), 'retry-after-ms': retryAfterMs };
  const message = status === 429 ? 'Rate limit reached' : 'The mock refused this request';
  response.writeHead(status, { 'content-type': 'application/json', ...wait });
  response.end(JSON.stringify({ error: { message, type: 'mock', code: String(status) } }));
}

async function sendWhole({ head, toolCalls, finishReason, usage }, response, signal) {
  await sleep(writingMs(usage.completion_tokens), null, { signal });
  const content = toolCalls ? null : words(usage.completion_tokens);
  const choice = { index: 0, message: { role: 'assistant', content, tool_calls: toolCalls } };
  response.writeHead(200, { 'content-type': 'application/json' });
  const choices = [{ ...choice, finish_reason: finishReason }];
  response.end(JSON.stringify({ ...head, object: 'chat.completion', choices, usage }));
}

async function sendStream({ head, toolCalls, finishReason, usage }, response, signal) {
  const send = (part) =>
    response.write(`data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...part })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const beganMs = performance.now();
  for (let sent = 0; sent < usage.completion_tokens; ) {
    const tokens = Math.min(TOKENS_PER_CHUNK, usage.completion_tokens - sent);
    const delta = toolCalls ? { tool_calls: toolCalls } : { content: words(tokens) };
    send({ choices: [{ index: 0, delta: { role: 'assistant', ...delta }, finish_reason: null }] });
    sent += tokens;
    // Each chunk is due at a time counted from the first, so that late timers do not add up.
    await sleep(Math.max(0, beganMs + writingMs(sent) - performance.now()), null, { signal });
  }
  send({ choices: [{ index: 0, delta: {}, finish_reason: finishReason }] });
  send({ choices: [], usage });
  response.end('data: [DONE]\n\n');
}
