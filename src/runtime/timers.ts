export type Timer = ReturnType<typeof setTimeout> | undefined;

/** A timer that is set for longer than this, about 25 days, fires at once. */
const LONGEST_TIMER_MS: number = 2 ** 31 - 1;

/** Sets a timer, unless there is no limit to keep. */
export function after(ms: number | undefined, action: () => void): Timer {
  return ms === undefined || ms > LONGEST_TIMER_MS ? undefined : setTimeout(action, Math.ceil(ms));
}

/** Lets the event loop go round once. Not every host has `setImmediate`. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(() => resolve()));
}
