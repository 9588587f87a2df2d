// Measures by simulation how often --baseline raises a false alarm, and how often it catches a real slowdown.
// Run: npm run bench:baseline
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { analyze } from '../../dist/index.js';
import { random } from './ledgers.js';

const TRIALS = 1000;
const { uniform, around } = random(20_260_601);

const SYSTEMS = {
  'log-normal, σ 0.4': () => around(2000, 0.4),
  'log-normal, σ 0.6': () => around(2000, 0.6),
  'log-normal, σ 1': () => around(2000, 1),
  '8% of runs hang': () => (uniform() < 0.08 ? around(12_000, 0.3) : around(2000, 0.3)),
};
const CHANGES = [
  ...[20, 200, 2000].map((runs) => ['none', runs, (ms) => ms]),
  ['+30%', 500, (ms) => 1.3 * ms],
  ['doubled', 30, (ms) => 2 * ms],
  ['a tenth of runs 5× slower', 500, (ms) => (uniform() < 0.1 ? 5 * ms : ms)],
];

const folder = mkdtempSync(join(tmpdir(), 'budget-baseline-'));
function ledger(name, runs, draw) {
  writeFileSync(
    join(folder, name),
    Array.from({ length: runs }, (_, i) => `{"run_id":${i},"latency_ms":${draw()}}\n`).join(''),
  );
  return [join(folder, name)];
}

console.log(`| Change | Runs a side | ${Object.keys(SYSTEMS).join(' | ')} |\n|---|--:|${'--:|'.repeat(4)}`);
for (const [change, runs, slow] of CHANGES) {
  const shares = [];
  for (const draw of Object.values(SYSTEMS)) {
    let alarms = 0;
    for (let trial = 0; trial < TRIALS; trial++) {
      const { findings } = await analyze(
        ledger('after', runs, () => slow(draw())),
        { baseline: ledger('before', runs, draw), design: false },
      );
      if (findings.some(({ id }) => id === 'regression')) alarms++;
    }
    shares.push(`${((100 * alarms) / TRIALS).toFixed(1)}%`);
  }
  console.log(`| ${change} | ${runs} | ${shares.join(' | ')} |`);
}
rmSync(folder, { recursive: true });
