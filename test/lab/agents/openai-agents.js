import { OpenAIAgentsInstrumentation } from '@arizeai/openinference-instrumentation-openai-agents';
import * as agents from '@openai/agents';
import { z } from 'zod';
import { search } from './search.js';
import { tracerProvider } from './tracing.js';

// Without this line, the SDK uploads every trace to OpenAI.
agents.setTraceProcessors([]);
new OpenAIAgentsInstrumentation({ tracerProvider }).manuallyInstrument(agents);
agents.setOpenAIAPI('chat_completions');

const searchTool = agents.tool({
  name: 'search',
  description: 'Search the web',
  parameters: z.object({ query: z.string() }),
  execute: ({ query }) => search(query),
});
const researcher = new agents.Agent({ name: 'researcher', model: 'small', tools: [searchTool] });
const research = researcher.asTool({ toolName: 'research', toolDescription: 'Look something up' });
const writer = new agents.Agent({ name: 'writer', model: 'large', tools: [research] });

export const answer = async (question) => (await agents.run(writer, question)).finalOutput;
