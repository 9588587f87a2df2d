import type { CallTable } from '../../core/call-table.js';
import type { Limits } from '../../design/ladder-rules.js';

/** A library that makes model calls and has settings of its own for their limits. */
export interface Client {
  name: 'LiteLLM' | 'AI SDK' | 'OpenAI client' | 'Anthropic client';
  /** Matches the ledger's format, or the instrumentation that wrote its spans. */
  sign: RegExp;
  /** How it waits before a retry, unless it is told otherwise. */
  backoff: Limits;
  isPython?: boolean;
}

const DOUBLING: Limits = { backoffMs: 500, backoffFactor: 2, backoffMaxMs: 8000 };

/** A gateway or a framework comes before the clients that it uses. */
const CLIENTS: readonly Client[] = [
  { name: 'LiteLLM', sign: /litellm/i, backoff: DOUBLING },
  // The AI SDK retries no timeout by itself, so the loop that does it waits for nothing.
  { name: 'AI SDK', sign: /^(ai|gen_ai)( |$)/, backoff: {} },
  { name: 'OpenAI client', sign: /openai(?![-_ ]?agents)/i, backoff: DOUBLING },
  { name: 'Anthropic client', sign: /anthropic/i, backoff: DOUBLING },
];

export function clientOf({ input, source }: CallTable): Client | undefined {
  const sources = Array.from({ length: source?.names.size ?? 0 }, (_, code) => source?.names.nameOf(code) ?? '');
  const names = [...input.formats, ...sources];
  const client = CLIENTS.find(({ sign }) => names.some((name) => sign.test(name)));
  // Python's instrumentations are named like its modules, and JavaScript's like its packages.
  return client && { ...client, isPython: sources.some((name) => client.sign.test(name) && /^\w+\.\w+/.test(name)) };
}
