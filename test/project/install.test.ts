import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { fixture, folderWith, ROOT } from '../support/cli.js';

const INSTALL_MS = 600_000;
// Settings that `npm test` exports would point the inner npm back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_(local_)?prefix|package|lifecycle)/i.test(name)),
);
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** A copy of the sources, so that building it does not pull dist/ from under the other tests. */
function copyOfProject() {
  const folder = folderWith();
  cpSync(ROOT, folder, {
    recursive: true,
    filter: (path) => !['node_modules', 'dist', '.git'].includes(basename(path)) || path === ROOT,
  });
  return folder;
}

function install(source) {
  const app = folderWith({ 'package.json': '{ "private": true, "type": "module" }' });
  run(app, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source);
  return app;
}

function expectBinaryToWork(app) {
  const args = [
    'analyze',
    fixture('sick.csv'),
    '--design',
    fixture('fits.yaml'),
    '--out',
    'report.html',
    '--out',
    'junit.xml',
  ];
  const { status, stdout } = spawnSync(join(app, 'node_modules/.bin/budget'), args, { cwd: app, encoding: 'utf8' });
  expect([status, stdout.split('  ')[0]]).toEqual([1, 'OVER BUDGET']);
  expect(readdirSync(app)).toEqual(expect.arrayContaining(['report.html', 'junit.xml']));
}

test('the packed tarball installs, with a binary and a typed library', { timeout: INSTALL_MS }, () => {
  const project = copyOfProject();
  symlinkSync(join(ROOT, 'node_modules'), join(project, 'node_modules'));
  run(project, 'npm', 'pack');
  const app = install(
    join(
      project,
      readdirSync(project).find((file) => file.endsWith('.tgz')),
    ),
  );
  expectBinaryToWork(app);

  const program = `import { plan } from 'agent-latency-budget';
    import { openBudget } from 'agent-latency-budget/runtime';
    const { flows } = await plan({ budgetMs: 6000, toolCalls: 3 });
    const shareMs: number | null = flows[0].perToolCallMs;
    // @ts-expect-error A budget is a number.
    const wrong = () => plan({ budgetMs: '5s' });
    console.log(shareMs, typeof wrong, typeof openBudget);`;
  writeFileSync(join(app, 'program.ts'), program);
  run(app, join(ROOT, 'node_modules/.bin/tsc'), '--strict', '--module', 'nodenext', '--target', 'es2023', 'program.ts');
  expect(run(app, process.execPath, 'program.js')).toBe('2000 function function\n');
});

test('a git URL installs, building itself', { timeout: INSTALL_MS }, () => {
  const project = copyOfProject();
  run(project, 'git', 'init');
  run(project, 'git', 'add', '.');
  run(project, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Test');
  expectBinaryToWork(install(`git+${pathToFileURL(project).href}`));
});
