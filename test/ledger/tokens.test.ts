import { expect, test } from 'vitest';
import { Kind, Mark } from '../../src/core/call-table.js';
import { tableOf } from './support.js';

const countsOf = (table) =>
  ['inputTokens', 'outputTokens', 'cachedTokens', 'reasoningTokens'].map((name) => table[name]?.[table.count - 1]);

test.each([
  { input_tokens: 100, output_tokens: 20, cached_tokens: 60, reasoning_tokens: 5 },
  { tokensIn: 100, tokensOut: '20', cachedInputTokens: 60, thinking_tokens: 5, max_tokens: 999, total_tokens: 120 },
  {
    response: {
      usage: {
        prompt_tokens: 100,
        completion_tokens: 20,
        prompt_tokens_details: { cached_tokens: 60 },
        completion_tokens_details: { reasoning_tokens: 5 },
      },
    },
  },
  {
    usage: { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30, output_tokens: 20 },
    reasoning_tokens: 5,
  },
  { prompt_tokens: 100, cache_read_input_tokens: 60, completion_tokens: 20, reasoning_tokens: 5 },
  { input_tokens: 10, cache_read_tokens: 60, cache_write_tokens: 30, output_tokens: 20, reasoning_tokens: 5 },
  { input_tokens: 100, cache_read_tokens: 60, cache_write_tokens: 30, output_tokens: 20, reasoning_tokens: 5 },
  { input_tokens: 40, cached_tokens: 60, output_tokens: 20, reasoning_tokens: 5 },
  {
    usageMetadata: {
      promptTokenCount: 100,
      candidatesTokenCount: 15,
      cachedContentTokenCount: 60,
      thoughtsTokenCount: 5,
    },
  },
  {
    usage_metadata: {
      input_tokens: 100,
      output_tokens: 20,
      input_token_details: { cache_read: 60 },
      output_token_details: { reasoning: 5 },
    },
  },
  {
    'llm.token_count.prompt': 100,
    'llm.token_count.completion': 20,
    'llm.token_count.prompt_details.cache_read': 60,
    'llm.token_count.completion_details.reasoning': 5,
  },
])('%j has 100 tokens in, 60 of them cached, and 20 out, 5 of them reasoning', async (fields) => {
  const row = { run_id: 'r', latency_ms: 5, ...fields };
  // The first row goes through the parser and the second through the scanner.
  expect(countsOf(await tableOf([row]))).toEqual([100, 20, 60, 5]);
  expect(countsOf(await tableOf([row, row]))).toEqual([100, 20, 60, 5]);
});

test('a count may have a thousands mark, and one that is no number is unknown', async () => {
  const table = await tableOf('latency_ms,input_tokens\n5,"12,345"\n5,many\n5,7.0\n');
  expect([...table.inputTokens]).toEqual([12_345, Number.NaN, 7]);
});

test("counts in a tool's arguments are not the call's", async () => {
  expect((await tableOf([{ latency_ms: 5, args: { input_tokens: 9 } }])).inputTokens).toBeNull();
});

test.each([
  [{ cache_hit: true }, Mark.CacheHit],
  [{ status: 'cached' }, Mark.CacheHit],
  [{ cache_hit: 'False', cached: 512 }, 0],
  [{ status: 429 }, Mark.RateLimited | Mark.ErrorReason],
  [{ error: 'RateLimitError: slow down' }, Mark.RateLimited | Mark.ErrorReason],
  [{ error: 'order 14290 is missing' }, Mark.ErrorReason],
  [{ status: 'error', error: true }, 0],
  [{ error: 'AbortError: aborted' }, Mark.Aborted | Mark.ErrorReason],
  [{ status: 'cancelled' }, 0],
  [{ finish_reason: 'stop' }, Mark.Finished],
  [{ latency_ms: null, status: 'running' }, Mark.Running],
  [{ latency_ms: null, start: '2026-06-01T00:00:00Z' }, Mark.Running | Mark.NameOnly],
])('%j has the marks %i', async (fields, marks) => {
  const table = await tableOf([{ run_id: 'r', step: 's', latency_ms: 5, ...fields }]);
  expect([table.marks[0], table.anyMarks]).toEqual([marks, marks]);
});

test('waits for people and evaluators have kinds of their own', async () => {
  const table = await tableOf(['human', 'evaluator'].map((kind) => ({ kind, latency_ms: 5 })));
  expect([...table.kind]).toEqual([Kind.Human, Kind.Evaluator]);
});

test('rows that a logger lost count as invalid', async () => {
  const { input } = await tableOf([{ latency_ms: 5 }, { dropped_rows: 7 }, { dropped_rows: 2 }]);
  expect(input).toMatchObject({ rows: 10, used: 1, skipped: { invalid: 9 } });
});
