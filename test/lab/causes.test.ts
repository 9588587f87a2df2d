// Each kind of slowness is put into one run in eight, alone, and must come out as the first cause.
import { expect, test } from 'vitest';
import { newProject } from './support/lab.js';

const isAnswer = ({ name, turn }) => name !== 'search' && turn > 0;
const isSearch = ({ name }) => name === 'search';
const isFirstAnswer = (request) => isAnswer(request) && request.attempt === 0;

// Each adds about three seconds to a run of a quarter of one.
test.each([
  ['long answers', 'ai-sdk.js', isAnswer, { outputTokens: 3000 }, { kind: 'more-output', step: 'large' }],
  ['long context', 'ai-sdk.js', isSearch, { resultTokens: 150_000 }, { kind: 'more-input', step: 'large' }],
  ['stalls', 'ai-sdk.js', isAnswer, { stallMs: 3000 }, { kind: 'slower-step', step: 'large' }],
  ['429s', 'ai-sdk.js', isFirstAnswer, { status: 429, retryAfterMs: 3000 }, { kind: 'retries', step: 'large' }],
  ['a hanging tool', 'ai-sdk.js', isSearch, { stallMs: 3000 }, { kind: 'slower-step', step: 'search' }],
  ['a long loop', 'ai-sdk.js', () => true, { turns: 25, resultTokens: 5 }, { kind: 'more-calls' }],
  [
    'a slow sub-agent',
    'openai-agents.js',
    ({ name }) => name === 'small',
    { stallMs: 1500 },
    { kind: 'slower-step', scope: 'researcher' },
  ],
  [
    'a slow graph node',
    'langgraph.js',
    ({ name }) => name === 'small',
    { stallMs: 3000 },
    { kind: 'slower-step', step: 'plan' },
  ],
])('%s', async (_, agent, isHit, fault, cause) => {
  const behave = (request) => (request.run % 8 === 3 && isHit(request) ? fault : undefined);
  const { report } = await newProject().record(agent, { runs: 48, behave });
  const [first] = report.flows[0].slowRuns.causes;
  expect(first).toMatchObject(cause);
  expect(first.share).toBeGreaterThan(0.4);
});
