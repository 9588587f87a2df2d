import { join } from 'node:path';
import { readLedgers } from '../../src/ledger/read-ledgers.js';
import { folderWith } from '../support/cli.js';
import { jsonl } from '../support/ledgers.js';

/** The call table of a file with this text, or with these rows as JSONL. */
export function tableOf(content, options = {}) {
  const folder = folderWith({ ledger: Array.isArray(content) ? jsonl(content) : content });
  return readLedgers([join(folder, 'ledger')], options);
}
