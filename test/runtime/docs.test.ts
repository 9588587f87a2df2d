import { execFileSync } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { budgetJson, folderWith, ROOT } from '../support/cli.js';
import { blocksOf, textOf } from '../support/docs.js';

test("the runtime's example compiles, prints its answer and logs its run", () => {
  const [[design], [code]] = ['yaml', 'ts'].map((language) => blocksOf('docs/runtime.md', language));
  const cwd = folderWith({ 'budget.yaml': design, 'example.mts': code, 'node_modules/.keep': '' });
  symlinkSync(ROOT, join(cwd, 'node_modules/agent-latency-budget'));
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--skipLibCheck'];
  execFileSync(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'example.mts'], { cwd });
  expect(execFileSync(process.execPath, ['example.mjs'], { cwd, encoding: 'utf8' })).toBe('From a page\n');
  const { runs, steps } = budgetJson('analyze ledger.jsonl', { cwd }).report.flows[0];
  expect([runs.count, steps.map(({ name }) => name).sort()]).toEqual([1, ['search', 'write']]);
});

test("the recipes for frameworks are the lab's agents, each of them and nothing else", () => {
  const recipes = ['js', 'python', 'yaml'].flatMap((language) => blocksOf('docs/frameworks.md', language));
  const agents = readdirSync(join(ROOT, 'test/lab/agents')).map((file) => textOf(`test/lab/agents/${file}`));
  expect(recipes.sort()).toEqual(agents.sort());
});
