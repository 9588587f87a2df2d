import type { Destination } from './ledger-writer.js';
import type { LedgerRow } from './types.js';

// With import statements, a bundler would refuse to build the runtime for a host that has no files.
const { appendFileSync } = process.getBuiltinModule('node:fs');
const { mkdir, open, stat } = process.getBuiltinModule('node:fs/promises');
const { dirname, resolve } = process.getBuiltinModule('node:path');

/**
 * Appends JSON lines to a file. A batch is one write in append mode, so the lines of several processes never mix.
 * The file is opened for each batch, so it may be rotated or deleted at any time, and no handle is left open.
 */
export async function fileDestination(path: string): Promise<Destination> {
  const file = resolve(path);
  // If the folder cannot be made, the first write says so.
  await mkdir(dirname(file), { recursive: true }).catch(() => {});
  let isMidLine = await endsMidLine(file).catch(() => false);

  function bytesOf(rows: LedgerRow[]): Buffer {
    let text = isMidLine ? '\n' : '';
    isMidLine = false;
    for (const row of rows) text += `${JSON.stringify(row)}\n`;
    return Buffer.from(text);
  }

  return {
    async write(takeRows): Promise<void> {
      const handle = await open(file, 'a');
      try {
        const bytes = bytesOf(takeRows());
        const { bytesWritten } = await handle.write(bytes);
        isMidLine = bytesWritten < bytes.length;
        if (isMidLine) throw new Error(`only part of a batch fitted into ${file}`);
      } finally {
        await handle.close();
      }
    },
    writeAtExit: (rows) => appendFileSync(file, bytesOf(rows)),
  };
}

/** An editor, or a process that was killed, may have left the last line without its line break. */
async function endsMidLine(file: string): Promise<boolean> {
  const { size } = await stat(file);
  if (size === 0) return false;
  const handle = await open(file, 'r');
  try {
    const { buffer } = await handle.read(Buffer.alloc(1), 0, 1, size - 1);
    return buffer.toString() !== '\n';
  } finally {
    await handle.close();
  }
}
