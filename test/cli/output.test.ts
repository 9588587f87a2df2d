import { spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { retryCommand } from '../../src/cli/retry-command.js';
import { BIN, budget, fixture, folderWith } from '../support/cli.js';

/** Runs a line of shell in which `budget` is the built command. */
function shell(line, files) {
  const cwd = folderWith(files);
  const script = `set -o pipefail; budget() { "${process.execPath}" "${BIN}" "$@"; }; ${line}`;
  // The limit on file sizes would otherwise cut Node's compile cache too.
  const env = { ...process.env, NODE_DISABLE_COMPILE_CACHE: '1' };
  return { cwd, ...spawnSync('bash', ['-c', script], { cwd, env, encoding: 'utf8' }) };
}

const PASSING = `analyze ${fixture('healthy.jsonl')} --budget 10s`;

test.each([
  `${PASSING} --json`,
  `init ${fixture('healthy.jsonl')} --budget 10s --out -`,
  'export rules --budget 6.4s',
  'analyze --help',
])('output that is cut short is exit 2: command %#', (command) => {
  const { status, stderr } = shell(`ulimit -f 1; budget ${command} > out`);
  expect([status, stderr]).toEqual([2, expect.stringContaining('standard output was cut short')]);
});

test.each([PASSING, '--help'])('a full disk behind standard output is exit 2: command %#', (args) => {
  expect(shell(`budget ${args} > /dev/full`).status).toBe(2);
});

test('a report that does not fit leaves the old file as it was', () => {
  const { status, cwd } = shell(`ulimit -f 1; budget ${PASSING} --out r.json`, { 'r.json': 'old' });
  expect([status, readdirSync(cwd), readFileSync(join(cwd, 'r.json'), 'utf8')]).toEqual([2, ['r.json'], 'old']);
});

test('a design that does not fit leaves no file', () => {
  const { status, cwd } = shell('ulimit -f 0; budget init --budget 10s');
  expect([status, readdirSync(cwd)]).toEqual([2, []]);
});

test('a replaced file keeps its permissions, and a link stays a link', () => {
  const cwd = folderWith({ 'real.json': 'old' });
  chmodSync(join(cwd, 'real.json'), 0o660);
  symlinkSync('real.json', join(cwd, 'link.json'));
  budget(`${PASSING} --out link.json`, { cwd });
  expect(JSON.parse(readFileSync(join(cwd, 'real.json'), 'utf8')).command).toBe('analyze');
  expect([statSync(join(cwd, 'real.json')).mode & 0o777, lstatSync(join(cwd, 'link.json')).isSymbolicLink()]).toEqual([
    0o660,
    true,
  ]);
});

test.each(['2>&-', '2>/dev/full', '2>&1 >/dev/null | true'])('a pass stays a pass under %s', (redirect) => {
  expect(shell(`budget ${PASSING} --out r.json ${redirect}`).status).toBe(0);
});

test.each([
  [`${PASSING} --budget 1s`, '--budget'],
  [`${PASSING} --format=json --format=text`, '--format'],
  ['export rules --budget 1s --ttft 1s --ttft 2s', '--ttft'],
])('a flag for one value is refused when given twice: command %#', (args, flag) => {
  expect(budget(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(`${flag} is given twice`) });
});

test('a repeatable flag is not', () => {
  expect(budget(`${PASSING} --out a.json --out b.md`).status).toBe(0);
});

test.each([
  ['analyze a --unit=ms --json', '--unit s', 'analyze a --json --unit s'],
  ['analyze a --field run=x --field step=y', '--field run=z', 'analyze a --field step=y --field run=z'],
  ['record --json -- node --unit ms', '--unit s', 'record --json --unit s -- node --unit ms'],
  [
    'fleet --prometheus https://me:pw@prom.test/p?key=k',
    '--metric m',
    'fleet --prometheus https://prom.test/p --metric m',
  ],
])('the command to try after %s', (typed, mending, wanted) => {
  expect(retryCommand(typed.split(' '), mending.split(' '))).toBe(`budget ${wanted}`);
});
