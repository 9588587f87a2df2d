import './tracing.js';
import { LangChainInstrumentation } from '@arizeai/openinference-instrumentation-langchain';
import * as callbacks from '@langchain/core/callbacks/manager';
import { tool } from '@langchain/core/tools';
import { END, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { z } from 'zod';
import { search } from './search.js';

new LangChainInstrumentation().manuallyInstrument(callbacks);

// Retries inside the client would not show in the trace.
const [large, small] = ['large', 'small'].map((model) => new ChatOpenAI({ model, maxRetries: 0 }));
const writer = large.withFallbacks([small]);
const searchTool = tool((query) => search(query), { name: 'search', schema: z.string() });

const graph = new StateGraph(z.object({ question: z.string(), notes: z.string(), text: z.string() }).partial())
  .addNode('plan', async ({ question }) => ({ notes: (await small.invoke(question)).text }))
  .addNode('gather', async ({ question }) => ({ notes: await searchTool.invoke(question) }))
  .addNode('write', async ({ question, notes }) => ({ text: (await writer.invoke(`${question}\n${notes}`)).text }))
  .addEdge(START, 'plan')
  .addEdge('plan', 'gather')
  .addEdge('gather', 'write')
  .addEdge('write', END)
  .compile();

export const answer = async (question) => (await graph.invoke({ question })).text;
