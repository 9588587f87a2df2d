import type { ChangeDefinition } from './change.js';
import { cap } from './definitions/cap.js';
import { shorten, trim } from './definitions/fewer-tokens.js';
import { firstToken } from './definitions/first-token.js';
import { hedge } from './definitions/hedge.js';
import { order } from './definitions/order.js';
import { parallel } from './definitions/parallel.js';
import { retry } from './definitions/retry.js';
import { skip } from './definitions/skip.js';
import { speedup } from './definitions/speedup.js';
import { swap } from './definitions/swap.js';
import { timeout } from './definitions/timeout.js';

/** Every kind of change. Parsing, the search, `--write` and the help text all go by this list. */
export const CHANGES: readonly ChangeDefinition[] = [
  timeout,
  firstToken,
  retry,
  hedge,
  skip,
  order,
  parallel,
  swap,
  shorten,
  trim,
  speedup,
  cap,
];

const TARGETS = { step: 'STEP', rung: 'STEP/RUNG', either: 'STEP[/RUNG]' };

export function changesHelp(): string {
  const forms = CHANGES.map(({ verb, target, argument }) => `${verb} ${TARGETS[target]} ${argument.usage}`);
  const width = Math.max(...forms.map((form) => form.length));
  return `\nChanges:\n${CHANGES.map(({ meaning }, i) => `  ${forms[i].padEnd(width)}  ${meaning}\n`).join('')}`;
}
