import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin/budget.js');

export const fixture = (name) => join(ROOT, 'fixtures', name);

/** A folder that holds `files` and goes away after the test. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'budget-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Runs the built binary. `args` is a list, or a string that is split at spaces. */
export function budget(args, { files, cwd = folderWith(files), stdin, env } = {}) {
  const words = Array.isArray(args) ? args : args.split(' ');
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...words], {
    cwd,
    input: stdin,
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: undefined, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  return { status, stdout, stderr, cwd };
}

/** The same with `--json`, and the report parsed. */
export function budgetJson(args, options) {
  const run = budget([...(Array.isArray(args) ? args : args.split(' ')), '--json'], options);
  if (run.status === 2) throw new Error(run.stderr);
  const report = JSON.parse(run.stdout);
  return { ...run, report, ids: report.findings.map(({ id }) => id) };
}
