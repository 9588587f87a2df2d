// Builds dist/: a few bundles and their bytecode, because loading three hundred modules would cost more than analysing a small ledger.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';

// A fresh clone, or a global install from git, arrives here without the development packages.
if (!existsSync('node_modules/rolldown')) {
  execSync('npm install --global=false --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
}
const { build } = await import('rolldown');

// Source that is all ASCII needs no decoding when it is loaded.
const asciiOnly = {
  name: 'ascii-only',
  generateBundle(_, bundle) {
    for (const chunk of Object.values(bundle))
      chunk.code = chunk.code.replace(
        /[\u0080-\uffff]/g,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
      );
  },
};

const { output } = await build({
  input: { cli: 'src/cli/main.ts', library: 'src/index.ts', reading: 'src/ledger/threads/worker.ts' },
  platform: 'node',
  // linkedom looks for it, and does without.
  external: ['canvas'],
  plugins: [asciiOnly],
  transform: { target: 'node20.19' },
  optimization: { inlineConst: { mode: 'all' } },
  preserveEntrySignatures: 'allow-extension',
  output: {
    dir: 'dist',
    cleanDir: true,
    format: 'cjs',
    strict: true,
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    dynamicImportInCjs: false,
    comments: false,
    // Less to read, with the names left for stack traces.
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: true } },
    codeSplitting: {
      groups: [
        { name: 'core', test: /src[\\/](core[\\/]|stats[\\/]nearest-name)/, priority: 3 },
        // V8 treats what a bundle defines as constant, and not what it imports, so the hot loops share theirs.
        { name: 'reader', test: /src[\\/]ledger[\\/]\w+[\\/](row-writer|read-ahead)\.ts/, priority: 2 },
        { name: 'analysis', test: /src[\\/]api[\\/]analyze\.ts/, priority: 1 },
      ],
    },
  },
});
await build({ input: 'src/boot.ts', platform: 'node', output: { file: 'dist/boot.cjs', format: 'cjs' } });

const libraryNames = output.find(({ name }) => name === 'library').exports.join(', ');
writeFileSync(
  'dist/index.js',
  `import { load } from './boot.cjs';\nexport const { ${libraryNames} } = load('./library.cjs');\n`,
);
writeFileSync('dist/worker.cjs', `require('./boot.cjs').load('./reading.cjs');\n`);

const { compile, bytecodeFileOf } = await import('../dist/boot.cjs');
for (const { fileName } of output) {
  // V8 would leave each function until its first call. It stamps the bytecode with its flags, so they are put back first.
  setFlagsFromString('--no-lazy');
  const script = compile(fileName);
  setFlagsFromString('--lazy');
  mkdirSync(dirname(bytecodeFileOf(fileName)), { recursive: true });
  writeFileSync(bytecodeFileOf(fileName), script.createCachedData());
}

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
