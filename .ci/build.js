// Builds dist/: a few bundles, because loading a hundred modules would cost more than analysing a small ledger.
import { execSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';

// A fresh clone, or a global install from git, arrives here without the development packages.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm install --global=false --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
}
const { build } = await import('esbuild');

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', worker: 'src/ledger/worker.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  logLevel: 'warning',
});
execSync('tsc --declaration --emitDeclarationOnly --noCheck --outDir dist/types', { stdio: 'inherit' });
