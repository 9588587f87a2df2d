import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

const bundles = new Map<string, { exports: unknown }>();

/** Bytecode only fits the very build of Node that made it. Any other compiles the source as usual. */
export function bytecodeFileOf(bundle: string): string {
  return join(__dirname, `bytecode-${process.version}-${process.platform}-${process.arch}`, `${bundle}.bin`);
}

export function compile(bundle: string): Script {
  const [source, bytecodeFile] = [readFileSync(join(__dirname, bundle), 'latin1'), bytecodeFileOf(bundle)];
  return new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    // The name is stored with the bytecode, so it holds no path of the machine that built it.
    filename: `agent-latency-budget/dist/${bundle}`,
    cachedData: existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined,
  });
}

/** `require` for the bundles in dist/, from the bytecode that the build stored: compiling takes longer than a small ledger does. */
export function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name);
  let bundle = bundles.get(name);
  if (!bundle) {
    bundle = { exports: {} };
    bundles.set(name, bundle);
    compile(name).runInThisContext()(bundle.exports, load, bundle, join(__dirname, name), __dirname);
  }
  return bundle.exports;
}
