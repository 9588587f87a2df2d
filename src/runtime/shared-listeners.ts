// Node warns of a leak at the eleventh listener for an event. So however many runs share a signal, and however many
// ledgers are open, each event gets one listener, and only for as long as something waits for it.

type Action = () => void;

const waiting = new WeakMap<AbortSignal, Set<Action>>();

function onAbort(this: AbortSignal): void {
  for (const action of waiting.get(this) ?? []) action();
}

/** Returns a function that ends the wait. */
export function whenAborted(signal: AbortSignal, action: Action): Action {
  const actions = waiting.get(signal) ?? new Set();
  if (actions.size === 0) signal.addEventListener('abort', onAbort);
  waiting.set(signal, actions.add(action));
  return () => {
    actions.delete(action);
    if (actions.size === 0) signal.removeEventListener('abort', onAbort);
  };
}

export interface ExitWatcher {
  /** The process has run out of work, and may still wait for more. */
  beforeExit(): void;
  /** The process ends as soon as this returns. */
  atExit(): void;
}

const watchers = new Set<ExitWatcher>();

function beforeExit(): void {
  for (const watcher of [...watchers]) watcher.beforeExit();
}

function atExit(): void {
  for (const watcher of [...watchers]) watcher.atExit();
}

/** Does nothing on a host without a process. No signal is handled, since that would keep it from ending the program. */
export function watchExit(watcher: ExitWatcher): void {
  if (watchers.size === 0) {
    globalThis.process?.on?.('beforeExit', beforeExit);
    globalThis.process?.on?.('exit', atExit);
  }
  watchers.add(watcher);
}

export function unwatchExit(watcher: ExitWatcher): void {
  if (!watchers.delete(watcher) || watchers.size > 0) return;
  globalThis.process?.off?.('beforeExit', beforeExit);
  globalThis.process?.off?.('exit', atExit);
}
