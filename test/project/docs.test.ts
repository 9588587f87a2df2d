import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { FINDING_IDS } from '../../src/core/finding.js';
import { BIN, budget, budgetJson, folderWith, ROOT } from '../support/cli.js';
import { blocksOf, PAGES, textOf } from '../support/docs.js';

/** A folder with the fixtures and the built package in reach. */
function workspace(files = {}) {
  const cwd = folderWith({ 'package.json': '{ "type": "module" }', 'node_modules/.keep': '', ...files });
  symlinkSync(join(ROOT, 'fixtures'), join(cwd, 'fixtures'));
  symlinkSync(ROOT, join(cwd, 'node_modules/agent-latency-budget'));
  return cwd;
}

/** The output that an example shows, where a line of three dots stands for any lines, and three in a line for any text. */
function patternOf(shown) {
  const escaped = (text) => text.replace(/[^\w ]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const lines = shown
    .split('\n')
    .slice(0, -1)
    .map((line) => (line === '...' ? '(?:.*\\n)*?' : `${line.split('...').map(escaped).join('.*')}\\n`));
  return new RegExp(`^${lines.join('')}$`);
}

test.each(PAGES.filter((page) => blocksOf(page, 'console').length > 0))(
  'the commands in %s print what it shows',
  (page) => {
    const cwd = workspace();
    const env = { ...process.env, NO_COLOR: '1' };
    for (const example of blocksOf(page, 'console').flatMap((block) => block.split(/^\$ /m).slice(1))) {
      const [, command, shown] = /^(?:npm install --silent && npx )?((?:.*\\\n)*.*)\n([\s\S]*)/.exec(example);
      const { stdout } = spawnSync(
        'sh',
        ['-c', `budget() { "${process.execPath}" "${BIN}" "$@"; }; { ${command}; } 2>&1`],
        { cwd, env, encoding: 'utf8' },
      );
      expect(stdout, command).toMatch(patternOf(shown));
    }
  },
);

test('every design in the docs is accepted', () => {
  const designs = PAGES.flatMap((page) => blocksOf(page, 'yaml')).filter((yaml) => yaml.startsWith('flows:'));
  expect(designs.length).toBeGreaterThan(1);
  for (const design of designs)
    expect(budget('export rules', { files: { 'budget.yaml': design } }).status, design).toBe(0);
});

/** Compiles and runs a TypeScript example. */
function runExample(code) {
  const cwd = workspace({ 'example.ts': code });
  const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types'), '--skipLibCheck'];
  execFileSync(
    join(ROOT, 'node_modules/.bin/tsc'),
    ['--strict', '--module', 'nodenext', '--target', 'es2023', ...types, 'example.ts'],
    { cwd },
  );
  return { cwd, printed: execFileSync(process.execPath, ['example.js'], { cwd, encoding: 'utf8' }) };
}

test.each(blocksOf('docs/library.md', 'ts'))('library example %# prints what its comments say', (code) => {
  const { printed } = runExample(code);
  expect(printed.trimEnd().split('\n')).toEqual(code.match(/(?<=; \/\/ ).*/g));
});

test('the TypeScript logger writes a ledger', () => {
  const [flow] = budgetJson('analyze ledger.jsonl', runExample(blocksOf('docs/ledgers.md', 'ts')[0])).report.flows;
  expect(flow).toMatchObject({ runs: { count: 1, basis: 'clock', failed: 0 }, steps: [{ name: 'search' }] });
});

test('every finding is explained', () => {
  expect(FINDING_IDS.filter((id) => !textOf('docs/findings.md').includes(`| \`${id}\` |`))).toEqual([]);
});

test('every link leads to a page, and to a heading on it', () => {
  const anchorsOf = (page) =>
    textOf(page)
      .match(/(?<=^#+ ).*/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});
