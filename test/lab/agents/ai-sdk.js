import './tracing.js';
import { openai } from '@ai-sdk/openai';
import { OpenTelemetry } from '@ai-sdk/otel';
import { generateText, registerTelemetry, stepCountIs, tool } from 'ai';
import { z } from 'zod';
import { search } from './search.js';

registerTelemetry(new OpenTelemetry());

const tools = {
  search: tool({
    inputSchema: z.object({ query: z.string() }),
    execute: ({ query }, { abortSignal }) => search(query, abortSignal),
  }),
};

export async function answer(prompt) {
  const { text } = await generateText({ model: openai.chat('large'), prompt, tools, stopWhen: stepCountIs(30) });
  return text;
}
