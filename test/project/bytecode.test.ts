import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { budget, budgetJson, fixture, folderWith, ROOT } from '../support/cli.js';
import { call, jsonl, times } from '../support/ledgers.js';

test('V8 accepts the bytecode of every bundle', () => {
  const dist = join(ROOT, 'dist');
  const bundles = readdirSync(dist).filter((file) => /(?<!^boot|^worker)\.cjs$/.test(file));
  const program = `console.log(process.argv.slice(1).map((bundle) => require('./boot.cjs').compile(bundle).cachedDataRejected).join())`;
  const rejected = execFileSync(process.execPath, ['-e', program, ...bundles], { cwd: dist, encoding: 'utf8' });
  expect(new Set(rejected.trim().split(','))).toEqual(new Set(['false']));
});

test('without bytecode, as on another version of Node, the report is the same', () => {
  const copy = folderWith();
  for (const folder of ['bin', 'dist'])
    cpSync(join(ROOT, folder), join(copy, folder), {
      recursive: true,
      filter: (path) => !/^bytecode-/.test(basename(path)),
    });
  const args = ['analyze', fixture('healthy.csv'), '--budget', '10s', '--format', 'html'];
  const html = execFileSync(process.execPath, [join(copy, 'bin/budget.js'), ...args], { cwd: copy, encoding: 'utf8' });
  expect(html).toBe(budget(args).stdout);
});

test('a ledger that is small enough to have the compiler wait is read without a word from V8', () => {
  const ledger = jsonl(times(5000, (i) => call(`r${i}`, 'search', 10, { note: 'x'.repeat(100) })));
  const { report, stderr } = budgetJson('analyze ledger', { files: { ledger } });
  expect([report.input.used, stderr]).toEqual([5000, '']);
});
