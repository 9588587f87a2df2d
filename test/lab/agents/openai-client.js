import { openBudget } from 'agent-latency-budget/runtime';
import OpenAI from 'openai';
import { search } from './search.js';

const budget = await openBudget();
// The design sets the retries. The client's own would not show in the ledger.
const client = new OpenAI({ maxRetries: 0 });

async function write(content, { rung, signal, firstToken, note }) {
  const request = { model: rung, messages: [{ role: 'user', content }], stream_options: { include_usage: true } };
  let text = '';
  for await (const { choices, usage } of await client.chat.completions.create(
    { ...request, stream: true },
    { signal },
  )) {
    firstToken();
    text += choices[0]?.delta.content ?? '';
    if (usage) note({ inputTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens });
  }
  return text;
}

export const answer = (question) =>
  budget.run('answer', async (run) => {
    const found = await run.call('search', ({ signal }) => search(question, signal));
    return run.call('write', (attempt) => write(`${question}\n${found}`, attempt));
  });
