// Builds dist/. The library is plain ESM that imports its packages. The command is bundled with them, because loading
// hundreds of modules would take longer than analysing a small ledger.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';

// A fresh clone, or a global install from git, arrives here without the development packages.
if (!existsSync('node_modules/rolldown')) {
  execSync('npm install --global=false --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
}
const { build } = await import('rolldown');

const worker = { 'budget-worker': 'src/ledger/threads/worker.ts' };
// Under Node, yaml is CommonJS, which fails inside an app that esbuild bundles as ESM. So its ESM build is carried along.
const alias = { yaml: resolve('node_modules/yaml/browser/index.js') };
// The library carries zod too: as a package it is a hundred modules to load, and the design file needs a tenth of them.
const isCarried = (id) => id in alias || id === 'zod/mini';
const shared = {
  resolve: { alias },
  platform: 'node',
  transform: { target: 'node20.19' },
  preserveEntrySignatures: 'allow-extension',
};

/** Modules that always load together share a file, which saves start-up time and lets V8 inline across them. */
const codeSplitting = {
  groups: [
    { name: 'core', test: /src[\\/]core[\\/]/, priority: 3 },
    { name: 'reader', test: /src[\\/]ledger[\\/](threads[\\/]read-ahead|sources[\\/]read-file)\.ts/, priority: 2 },
    { name: 'analysis', test: /src[\\/]api[\\/]analyze\.ts/, priority: 1 },
  ],
};

rmSync('dist', { recursive: true, force: true });

await build({
  ...shared,
  input: { index: 'src/index.ts', runtime: 'src/runtime/index.ts', ...worker },
  // The command loads the text renderer on demand, and the library's assertPasses needs it at once.
  checks: { ineffectiveDynamicImport: false },
  external: (id, importer) => importer !== undefined && /^[@a-z]/.test(id) && !isAbsolute(id) && !isCarried(id),
  // The analysis group would take in the design's modules, and the runtime must load those without the analysis.
  output: {
    dir: 'dist',
    format: 'esm',
    sourcemap: true,
    codeSplitting: { groups: codeSplitting.groups.filter(({ name }) => name !== 'analysis') },
  },
});

const command = await build({
  ...shared,
  input: { main: 'src/cli/main.ts', ...worker },
  // linkedom looks for this package, and does without it.
  external: ['canvas'],
  output: {
    dir: 'dist/cli',
    // Node starts CommonJS sooner than ESM.
    format: 'cjs',
    strict: true,
    dynamicImportInCjs: false,
    sourcemap: true,
    sourcemapExcludeSources: true,
    comments: false,
    // Node reads and parses the bundle at each start, and is quickest at short text in ASCII. Compressing would move a
    // function that has one caller into that caller, which then makes a closure at every call.
    minify: { mangle: false, compress: false },
    charset: 'ascii',
    codeSplitting,
  },
});
writeFileSync('dist/cli/package.json', '{ "type": "commonjs" }\n');

const folders = command.output.flatMap(({ moduleIds = [] }) =>
  moduleIds.flatMap((id) => /.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []),
);
const licences = [...new Set(folders)].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((file) => /^licen[sc]e/i.test(file))
    .map((file) => `${basename(folder)}\n\n${readFileSync(join(folder, file), 'utf8')}`),
);
writeFileSync('dist/BUNDLED-LICENCES.txt', licences.join('\n\n'));

execSync('npx tsc --declaration --emitDeclarationOnly --noCheck --outDir dist/types', { stdio: 'inherit' });
