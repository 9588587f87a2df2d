// Builds dist/: a few bundles, because loading three hundred modules would cost more than analysing a small ledger.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

// A fresh clone, or a global install from git, arrives here without the development packages.
if (!existsSync('node_modules/rolldown')) {
  execSync('npm install --global=false --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
}
const { build } = await import('rolldown');

// Rarely needed, so they stay in node_modules. The other packages are bundled: found on disk they would double the start-up.
const EXTERNAL = ['@observablehq/plot', 'linkedom', 'fast-xml-builder', 'tinyglobby', 'write-file-atomic'];

// Importing a built-in module evaluates all its exports, which for these loads streams that a short run never uses.
const lightBuiltins = {
  name: 'light-builtins',
  resolveId: (id) => (/^node:(process|fs|tty|os|util)$/.test(id) ? `\0${id}.cjs` : null),
  load: (id) => (id.startsWith('\0node:') ? `module.exports = process.getBuiltinModule('${id.slice(1, -4)}');` : null),
};

const { output } = await build({
  input: { cli: 'src/cli/main.ts', index: 'src/index.ts', worker: 'src/ledger/worker.ts' },
  platform: 'node',
  external: EXTERNAL,
  plugins: [lightBuiltins],
  transform: { target: 'node20.19' },
  optimization: { inlineConst: { mode: 'all' } },
  preserveEntrySignatures: 'allow-extension',
  output: {
    dir: 'dist',
    cleanDir: true,
    comments: false,
    // Less to parse, with the names left for stack traces.
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: true } },
    codeSplitting: {
      groups: [
        { name: 'core', test: /src[\\/](core[\\/]|stats[\\/]nearest-name)|node:/, priority: 3 },
        // V8 inlines a call within a module more cheaply than one across modules, so the hot loops share theirs.
        { name: 'reader', test: /src[\\/]ledger[\\/](row-writer|range|csv[\\/]scanner)\.ts/, priority: 2 },
        { name: 'analysis', test: /src[\\/]api[\\/]analyze\.ts/, priority: 1 },
      ],
    },
  },
});

const folders = output.flatMap(({ moduleIds = [] }) =>
  moduleIds.flatMap((id) => /.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []),
);
const licences = [...new Set(folders)].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((file) => /^licen[sc]e/i.test(file))
    .map((file) => `${basename(folder)}\n\n${readFileSync(join(folder, file), 'utf8')}`),
);
writeFileSync('dist/BUNDLED-LICENCES.txt', licences.join('\n\n'));

execSync('npx tsc --declaration --emitDeclarationOnly --noCheck --outDir dist/types', { stdio: 'inherit' });
