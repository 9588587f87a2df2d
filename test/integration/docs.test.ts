import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { BIN, budgetJson, fixture, folderWith } from '../support/cli.js';
import { blocksOf } from '../support/docs.js';

const [workflow, gitlab] = blocksOf('docs/ci.md', 'yaml');

test('actionlint accepts the GitHub workflow', () => {
  const { status, stdout, error } = spawnSync('actionlint', ['-'], { input: workflow, encoding: 'utf8' });
  expect({ status, stdout, error }).toEqual({ status: 0, stdout: '', error: undefined });
});

test.each([
  ['GitHub', parse(workflow).jobs.budget.steps.find(({ run }) => run?.includes('npx budget')).run, 'summary.md'],
  ['GitLab', parse(gitlab).latency.script.at(-1), 'junit.xml'],
])('the %s step fails on a regression, and writes its report', (_, script, report) => {
  const cwd = folderWith({
    'ledger.jsonl': readFileSync(fixture('sick.jsonl')),
    'baseline.jsonl': readFileSync(fixture('healthy.jsonl')),
  });
  const npx = `npx() { shift; "${process.execPath}" "${BIN}" "$@"; }`;
  expect(
    spawnSync('bash', ['-ec', `${npx}\n${script}`], { cwd, env: { ...process.env, GITHUB_EVENT_NAME: 'pull_request' } })
      .status,
  ).toBe(1);
  expect(readFileSync(join(cwd, report), 'utf8')).toContain('regression');
});

test.each([
  ['a branch', { CI_COMMIT_BRANCH: 'topic' }, 22],
  ['the default branch', { CI_COMMIT_BRANCH: 'main' }, 0],
  ['the branch that adds the job', { CI_COMMIT_BRANCH: 'topic', NO_BASELINE: '1' }, 0],
])('on GitLab, a baseline that cannot be fetched for %s', (_, variables, status) => {
  const script = `curl() { return 22; }\n${parse(gitlab).latency.script[1]}`;
  const env = { ...process.env, CI_DEFAULT_BRANCH: 'main', ...variables };
  expect(spawnSync('bash', ['-ec', script], { cwd: folderWith(), env }).status).toBe(status);
});

test('the Python logger writes a ledger', () => {
  const cwd = folderWith();
  execFileSync('python3', ['-c', blocksOf('docs/ledgers.md', 'python')[0]], { cwd });
  const [flow] = budgetJson('analyze ledger.jsonl', { cwd }).report.flows;
  expect(flow).toMatchObject({ runs: { count: 1, basis: 'clock', failed: 0 }, steps: [{ name: 'search' }] });
});
