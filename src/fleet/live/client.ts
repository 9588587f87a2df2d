import { unescape as percentDecoded } from 'node:querystring';
import { SECOND_MS, writeDuration } from '../../core/duration.js';
import { clip } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { type JsonObject, objectOf, textOf } from '../../ledger/formats/dialects/dialect.js';
import { MIB } from '../../ledger/limits.js';

export interface ServerOptions {
  /** Of Prometheus, or of anything with its HTTP API. There is no default. */
  url: string;
  /** A bearer token. */
  token?: string;
  /** Each like `X-Scope-OrgID: team`. */
  headers?: readonly string[];
  /** For each request. 30 seconds unless said. */
  timeoutMs?: number;
  /** Where the windows end, as a date and time. The server's present unless said. */
  at?: string;
}

const DEFAULT_TIMEOUT_MS = 30 * SECOND_MS;
const MOST_TIMEOUT_MS = 2 ** 31 - 1;
const MOST_ANSWER_BYTES = 128 * MIB;
const CHECK_ADDRESS = 'Check the address: it is the one before /api/v1, which for Mimir ends in /prometheus.';

/** Prometheus's HTTP API. No error that it throws holds a credential. */
export class PrometheusClient {
  /** Safe to show. */
  readonly address: string;
  readonly #search: string;
  readonly #headers = new Headers();
  readonly #secrets: string[] = [];
  private readonly timeoutMs: number;

  constructor({ url, token, headers = [], timeoutMs = DEFAULT_TIMEOUT_MS }: ServerOptions) {
    const parsed = URL.canParse(url) ? new URL(url) : null;
    // An @ after the host is a password with an unescaped / ? or # in it, which would be taken for the address.
    if (!parsed || !/^https?:$/.test(parsed.protocol) || /@/.test(parsed.pathname + parsed.search + parsed.hash)) {
      const fix = 'Write it like http://prometheus:9090, with any password in it percent-encoded.';
      throw new InputError('--prometheus is not an http or https address', fix);
    }
    this.address = parsed.origin + parsed.pathname.replace(/(\/api\/v1(\/query)?|\/graph|\/query)?\/*$/, '');
    this.timeoutMs = Math.min(Math.ceil(timeoutMs), MOST_TIMEOUT_MS);
    this.#search = parsed.search;
    this.#secrets.push(...parsed.searchParams.values());
    if (parsed.username || parsed.password) {
      const [user, password] = [parsed.username, parsed.password].map((text) => percentDecoded(text));
      this.#secrets.push(user, password, parsed.password);
      this.setHeader('Authorization', `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`);
    }
    if (token?.trim()) this.setHeader('Authorization', `Bearer ${token.trim().replace(/^Bearer\s+/i, '')}`);
    for (const line of headers.filter((text) => text.trim())) {
      const [, name = '', value = ''] = /^\s*([^:=\s]+)\s*[:=](.*)$/s.exec(line) ?? [];
      this.setHeader(name, value.trim());
    }
  }

  /** The `data` of a whole and successful answer. */
  async get(path: string, parameters: Record<string, string>): Promise<unknown> {
    const url = new URL(`${this.address}/api/v1/${path}${this.#search}`);
    // Without partial_response, Thanos may answer with the stores that happen to be up.
    for (const [key, value] of Object.entries({ ...parameters, partial_response: 'false' }))
      url.searchParams.set(key, value);
    const { status, body } = await this.request(url);
    if (status >= 300 && status < 400) {
      throw this.error(
        `redirects (HTTP ${status})`,
        'Give the final address: no redirect is followed, so that credentials go nowhere else.',
      );
    }
    if (status === 401 || status === 403) {
      throw this.error(
        `refused the request (HTTP ${status})`,
        'Check BUDGET_PROMETHEUS_TOKEN and BUDGET_PROMETHEUS_HEADERS.',
      );
    }
    if (status === 429) {
      throw this.error(
        'is limiting its queries (HTTP 429)',
        "Try again later, or raise the server's limit for this tenant.",
      );
    }
    if (status >= 502 && status <= 504) {
      const reason = body.error ? `: ${this.redacted(textOf(body.error))}` : '';
      throw this.error(
        `is overloaded or not ready (HTTP ${status})${reason}`,
        'Try again later, or ask for less with --window or --match.',
      );
    }
    if (body.status === 'error') {
      throw this.error(
        `could not answer: ${this.redacted(textOf(body.error))}`,
        'If the query is too large, narrow it with --window or --match.',
      );
    }
    if (status !== 200 || body.status !== 'success')
      throw this.error(`gave no Prometheus answer (HTTP ${status})`, CHECK_ADDRESS);
    const warnings = [body.warnings ?? []]
      .flat()
      .map(textOf)
      .filter((text) => !text.startsWith('PromQL info'));
    if (warnings.length > 0 || body.isPartial === true) {
      const problem = `gave a partial response, which counts as no data. ${this.redacted(warnings.join('; '))}`;
      throw this.error(problem.trim(), 'Try again when all its stores answer.');
    }
    return body.data;
  }

  error(problem: string, fix = CHECK_ADDRESS): InputError {
    return new InputError(`${this.address} ${problem}`, fix);
  }

  private async request(url: URL): Promise<{ status: number; body: JsonObject }> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    try {
      const response = await fetch(url, { headers: this.#headers, redirect: 'manual', signal });
      const blocks: Uint8Array[] = [];
      let bytes = 0;
      for await (const block of response.body ?? []) {
        bytes += block.length;
        if (bytes > MOST_ANSWER_BYTES)
          throw this.error('sent over 128 MiB, which is the limit', 'Narrow it with --match, or leave out --by.');
        blocks.push(block);
      }
      return { status: response.status, body: objectOf(Buffer.concat(blocks).toString().trim()) };
    } catch (error) {
      if (error instanceof InputError) throw error;
      if (signal.aborted) {
        throw this.error(`timed out after ${writeDuration(this.timeoutMs)}`, 'Raise --timeout, or shorten --window.');
      }
      const { code, message } = objectOf(objectOf(error).cause);
      throw this.error(
        `cannot be reached: ${this.redacted(textOf(code ?? message))}`,
        'Check the address and the network.',
      );
    }
  }

  private setHeader(name: string, value: string): void {
    this.#secrets.push(value, ...value.split(/\s+/).slice(1));
    try {
      this.#headers.set(name, value);
    } catch {
      // The error of `Headers` quotes the value.
      throw new InputError(
        'the token or an extra header cannot be sent',
        'Write headers as "Name: value", one a line, in plain ASCII.',
      );
    }
  }

  /** A server may echo what it was sent. */
  private redacted(text: string): string {
    const secrets = this.#secrets.filter(Boolean).sort((a, b) => b.length - a.length);
    return clip(
      secrets.reduce((safe, secret) => safe.replaceAll(secret, '***'), text),
      300,
    );
  }
}
