import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readLedgers } from '../../src/ledger/read-ledgers.js';
import { jsonl } from '../support/ledgers.js';

/** The call table of a file with this text, or with these rows as JSONL. */
export async function tableOf(content, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'budget-'));
  try {
    const file = join(folder, 'ledger');
    writeFileSync(file, Array.isArray(content) ? jsonl(content) : content);
    return await readLedgers([file], options);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
