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

const SOURCES = readdirSync(SRC, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => ({ file, text: readFileSync(join(SRC, file), 'utf8') }));

const IMPORTS = SOURCES.filter(({ file }) => file !== 'index.ts').flatMap(({ file, text }) =>
  [...text.matchAll(/(?:\bfrom |\bimport\(?\s*)'([^'\s]+)'/g)].map(([, target]) => {
    const path = target.startsWith('.') ? relative(SRC, join(SRC, dirname(file), target)) : null;
    return { file, from: file.split(sep)[0], to: path?.split(sep)[0] ?? target, module: path?.replace(/js$/, 'ts') };
  }),
);
const where = (holds) => IMPORTS.filter(holds).map(({ file, to }) => `${file} imports ${to}`);

test('every folder of src is a layer, and imports something or is imported', () => {
  expect(new Set(IMPORTS.map(({ from }) => from))).toEqual(new Set(LAYERS));
});

test('imports point down the layers, never up', () => {
  expect(where(({ from, to }) => LAYERS.includes(to) && LAYERS.indexOf(to) < LAYERS.indexOf(from))).toEqual([]);
});

// The linter sees only circles that exist at run time.
test('no imports form a circle, not even those of types', () => {
  const [circles, finished] = [[], new Set()];
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' → '));
    else if (!finished.has(file)) {
      for (const { module } of IMPORTS.filter((one) => one.file === file && one.module)) visit(module, [...path, file]);
      finished.add(file);
    }
  };
  for (const { file } of SOURCES) visit(file, []);
  expect(circles).toEqual([]);
});

test('no two types have the same name', () => {
  const types = SOURCES.flatMap(({ file, text }) =>
    [...text.matchAll(/^(?:export )?(?:abstract )?(?:type|interface|class|enum) (\w+)/gm)].map(([, name]) => ({
      name,
      file,
    })),
  );
  expect(types).toContainEqual({ name: 'Check', file: join('checks', 'check.ts') });
  expect(types.filter((type) => types.some(({ name, file }) => name === type.name && file !== type.file))).toEqual([]);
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
