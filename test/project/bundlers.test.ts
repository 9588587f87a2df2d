import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as esbuild from 'esbuild';
import * as rolldown from 'rolldown';
import { expect, test } from 'vitest';
import { folderWith, ROOT } from '../support/cli.js';

// The ledger is large enough for threads, whose file a bundler does not carry along.
const ROWS = 30_000;
const LEDGER = Array.from(
  { length: ROWS },
  (_, i) => `{"run_id":"r${i}","step":"search","latency_ms":${(i % 100) + 1},"note":"${'x'.repeat(900)}"}\n`,
).join('');

const APP = `import { analyze, render } from 'agent-latency-budget';
analyze(['ledger.jsonl'], { design: 'design.yaml' }).then(async (report) => {
  const { runs, verdict } = report.flows[0];
  const [text, html, xml] = await Promise.all(['text', 'html', 'junit'].map((format) => render(report, format)));
  console.log(runs.count, runs.latencyMs.p95, verdict, text.includes('search'), html.includes('<svg'), xml.includes('<failure'));
});`;

const BUNDLERS = {
  esbuild: (entry, outfile, format) =>
    esbuild.build({ entryPoints: [entry], outfile, format, bundle: true, platform: 'node', logLevel: 'error' }),
  rolldown: (input, file, format) =>
    rolldown.build({ input, platform: 'node', logLevel: 'silent', output: { file, format, codeSplitting: false } }),
};

test.each([
  ['esbuild', 'esm', 'out.mjs'],
  ['esbuild', 'cjs', 'out.cjs'],
  ['rolldown', 'esm', 'out.mjs'],
])('the library works inside an app that %s bundles as %s', async (bundler, format, out) => {
  const cwd = folderWith({
    'app.mjs': APP,
    'ledger.jsonl': LEDGER,
    'design.yaml': 'flows:\n  answer: { budget: 50ms }\n',
    'node_modules/.keep': '',
  });
  symlinkSync(ROOT, join(cwd, 'node_modules/agent-latency-budget'));
  await BUNDLERS[bundler](join(cwd, 'app.mjs'), join(cwd, out), format);
  rmSync(join(cwd, 'node_modules'), { recursive: true });
  expect(execFileSync(process.execPath, [out], { cwd, encoding: 'utf8' })).toBe(`${ROWS} 95 over true true true\n`);
});
