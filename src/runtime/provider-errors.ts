/** How many wrappers deep a provider's own error is looked for. A cause may lead in a circle. */
const MOST_WRAPPERS = 4;

/** Anything can be thrown, and a getter on it can throw in turn. */
function propertyOf(value: unknown, key: string): unknown {
  try {
    return (value as Record<string, unknown> | null | undefined)?.[key];
  } catch {
    return undefined;
  }
}

/** The error, those that it wraps, and the HTTP response that each one holds. */
function partsOf(thrown: unknown): unknown[] {
  const parts: unknown[] = [];
  for (let error = thrown, depth = 0; error && depth <= MOST_WRAPPERS; depth++) {
    parts.push(error, propertyOf(error, 'response'));
    error = propertyOf(error, 'cause') ?? propertyOf(error, 'lastError');
  }
  return parts;
}

/** Clients give headers as a `Headers` or as a plain object. Empty if there is none that can be read. */
function headerOf(headers: unknown, name: string): string {
  if (typeof headers !== 'object' || headers === null) return '';
  try {
    const key = Object.keys(headers).find((written) => written.toLowerCase() === name) ?? name;
    return String(('get' in headers ? (headers as Headers).get(name) : propertyOf(headers, key)) ?? '').trim();
  } catch {
    return '';
  }
}

/** How long the provider asked to be left alone, by `Retry-After` in seconds or as a date, or by `retry-after-ms`. */
export function retryAfterMs(thrown: unknown): number {
  const isAmount = (text: string): boolean => /^\d+(\.\d+)?$/.test(text);
  for (const part of partsOf(thrown)) {
    const headers = propertyOf(part, 'headers') ?? propertyOf(part, 'responseHeaders');
    const [exact, usual] = [headerOf(headers, 'retry-after-ms'), headerOf(headers, 'retry-after')];
    if (isAmount(exact)) return Number(exact);
    if (isAmount(usual)) return Number(usual) * 1000;
    const untilMs = usual.endsWith('GMT') ? Date.parse(usual) - Date.now() : 0;
    if (untilMs > 0) return untilMs;
  }
  return 0;
}

export function isTimeout(thrown: unknown): boolean {
  return propertyOf(thrown, 'name') === 'TimeoutError';
}

/** What the ledger says of an error: its HTTP status, or else its class. Never its message, which may quote a prompt. */
export function errorLabel(thrown: unknown): string {
  for (const part of partsOf(thrown)) {
    const status = propertyOf(part, 'status') ?? propertyOf(part, 'statusCode');
    if (typeof status === 'number' && status >= 400 && status < 600) return String(status);
  }
  const names = [propertyOf(thrown, 'name'), propertyOf(propertyOf(thrown, 'constructor'), 'name')];
  const name = names.find((text) => typeof text === 'string' && /^\w{1,60}Error$/.test(text)) as string | undefined;
  // An abort that the run's caller did not ask for is a failure, and must not be read as a cancellation.
  return name === undefined || /abort|cancel/i.test(name) ? 'Error' : name;
}
