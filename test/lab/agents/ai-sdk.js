import './tracing.js';
import { openai } from '@ai-sdk/openai';
import { OpenTelemetry } from '@ai-sdk/otel';
import { registerTelemetry, stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';
import { search } from './search.js';

registerTelemetry(new OpenTelemetry());

const tools = {
  search: tool({
    inputSchema: z.object({ query: z.string() }),
    execute: ({ query }, { abortSignal }) => search(query, abortSignal),
  }),
};

export function answer(prompt) {
  return streamText({ model: openai.chat('large'), prompt, tools, stopWhen: stepCountIs(30) }).text;
}
