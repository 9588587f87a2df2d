import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';

const LAYERS = [
  'cli',
  'api',
  'report',
  'record',
  'runtime',
  'findings',
  'init',
  'tune',
  'plan',
  'fleet',
  'analysis',
  'checks',
  'runs',
  'ledger',
  'design',
  'stats',
  'core',
];
const SRC = join(ROOT, 'src');

const IMPORTS = readdirSync(SRC, { recursive: true })
  .filter((file) => file.endsWith('.ts') && file !== 'index.ts')
  .flatMap((file) =>
    [...readFileSync(join(SRC, file), 'utf8').matchAll(/(?:\bfrom |\bimport\(?\s*)'([^'\s]+)'/g)].map(([, target]) => ({
      file,
      from: file.split(sep)[0],
      to: target.startsWith('.') ? relative(SRC, join(SRC, dirname(file), target)).split(sep)[0] : target,
    })),
  );
const where = (holds) => IMPORTS.filter(holds).map(({ file, to }) => `${file} imports ${to}`);

test('every folder of src is a layer, and imports something or is imported', () => {
  expect(new Set(IMPORTS.map(({ from }) => from))).toEqual(new Set(LAYERS));
});

test('imports point down the layers, never up', () => {
  expect(where(({ from, to }) => LAYERS.includes(to) && LAYERS.indexOf(to) < LAYERS.indexOf(from))).toEqual([]);
});

test('renderers import no layer but core, and core imports nothing', () => {
  expect(
    where(
      ({ from, to }) =>
        (from === 'report' && LAYERS.includes(to) && !['report', 'core'].includes(to)) ||
        (from === 'core' && to !== 'core'),
    ),
  ).toEqual([]);
});

test('the runtime imports only the design and what that rests on', () => {
  const allowed = ['runtime', 'design', 'stats', 'core'];
  expect(where(({ from, to }) => from === 'runtime' && !allowed.includes(to))).toEqual([]);
});

test('only the ends touch files, and only the ledger starts threads', () => {
  const ENDS = ['cli', 'api', 'record', 'ledger', 'design', 'fleet'];
  expect(
    where(
      ({ from, to }) =>
        (to.startsWith('node:fs') && !ENDS.includes(from)) || (to === 'node:worker_threads' && from !== 'ledger'),
    ),
  ).toEqual([]);
});

test('every dependency is used', () => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(
    Object.keys(dependencies).filter((name) => !IMPORTS.some(({ to }) => to === name || to.startsWith(`${name}/`))),
  ).toEqual([]);
});
