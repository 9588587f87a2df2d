/** A call, or a run, ended without an answer. Its message never holds what a provider said; its cause does. */
export class NoAnswerError extends Error {
  override readonly name: string = 'NoAnswerError';

  constructor(
    message: string,
    /** What each failed attempt threw, in order. A miss is no error, so this may be empty. */
    readonly errors: readonly unknown[] = [],
  ) {
    super(message, causeOf(errors));
  }
}

/** The time ran out: the flow's deadline, or the limit of an attempt or of a call. */
export class TimeoutError extends NoAnswerError {
  override readonly name: string = 'TimeoutError';
}

function causeOf(errors: readonly unknown[]): ErrorOptions | undefined {
  if (errors.length === 0) return undefined;
  return { cause: errors.length === 1 ? errors[0] : new AggregateError(errors, `${errors.length} attempts failed`) };
}

/** The reason that a function is given when its work is no longer wanted. Clients know it by its name. */
export function abortError(message: string): Error {
  return new DOMException(message, 'AbortError');
}
