// Builds dist/: a few bundles, because loading three hundred modules would cost more than analysing a small ledger.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

// A fresh clone, or a global install from git, arrives here without the development packages.
if (!existsSync('node_modules/rolldown')) {
  execSync('npm install --global=false --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
}
const { build } = await import('rolldown');
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

await build({
  input: { cli: 'src/cli/main.ts', index: 'src/index.ts', worker: 'src/ledger/worker.ts' },
  platform: 'node',
  external: (id) => Object.keys(dependencies).some((name) => id === name || id.startsWith(`${name}/`)),
  transform: { target: 'node20.19' },
  optimization: { inlineConst: { mode: 'all' } },
  preserveEntrySignatures: 'allow-extension',
  output: {
    dir: 'dist',
    cleanDir: true,
    comments: false,
    codeSplitting: {
      groups: [
        { name: 'core', test: /src[\\/]core[\\/]/, priority: 2 },
        // V8 inlines a call within a module more cheaply than one across modules, so the hot loops share theirs.
        { name: 'reader', test: /src[\\/]ledger[\\/](row-writer|range|csv[\\/]scanner)\.ts/, priority: 1 },
      ],
    },
  },
});
execSync('npx tsc --declaration --emitDeclarationOnly --noCheck --outDir dist/types', { stdio: 'inherit' });
