// Times `budget` against peers in the same run, and prints the tables of docs/performance.md.
// Run: npm run bench [-- headline small wide commands growth]. Needs GNU time, and duckdb for `headline` and `wide`.
import { execSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { geometricMean } from 'simple-statistics';
import { checkAgreement, duckdbCommand } from './duckdb.js';
import { writeLedger } from './ledgers.js';
import { cost, printHead, printRow, race, ratio } from './measure.js';
import { writeScrapes } from './scrapes.js';

const ROWS = 2_000_000;
const HEADLINE = [
  ["LiteLLM's log", 'litellm', 45_500],
  ['OpenAI Agents spans', 'agents', 232_000],
  ['AI SDK traces as OTLP', 'otlp', 388_000],
  ['2,000,000 short rows, JSONL', 'short jsonl', ROWS],
  ['2,000,000 short rows, CSV', 'short csv', ROWS],
];
const folder = mkdtempSync(join(tmpdir(), 'budget-bench-'));
const budget = (...args) => ({ command: [process.execPath, 'bin/budget.js', ...args] });
const analyze = (...args) => budget('analyze', '--budget', '12s', ...args);
const library = (call) => ({
  command: [
    process.execPath,
    '--input-type=module',
    '-e',
    `import * as budget from './dist/index.js'; await budget.${call};`,
  ],
});

function ledger(name, rows, style = 'jsonl', seed = 1) {
  writeLedger(join(folder, name), rows, style, seed);
  return join(folder, name);
}

function againstDuckdb(name, path, { style = 'jsonl', rounds = 3, stdin } = {}) {
  const [ours, peer] = race(
    [
      { ...analyze(path, '--json'), stdin },
      { command: duckdbCommand(path, style), stdin },
    ],
    rounds,
  );
  checkAgreement(JSON.parse(ours.stdout), peer.stdout);
  printRow(name, cost(ours), cost(peer), ratio(ours.ms, peer.ms), ratio(ours.megabytes, peer.megabytes));
  return ours.ms / peer.ms;
}

/** Each job beside the first. */
function against(title, jobs, rounds) {
  printHead(title, ['Command', 'Cost', 'Time']);
  const results = race(Object.values(jobs), rounds);
  for (const [i, name] of Object.keys(jobs).entries())
    printRow(name, cost(results[i]), ratio(results[i].ms, results[0].ms));
}

const PARTS = {
  small() {
    const [jsonl, csv] = [ledger('small.jsonl', 5000), ledger('small.csv', 5000, 'csv')];
    const formats = ['json', 'markdown', 'junit', 'github', 'html'].map((format) => [
      `\`--format ${format}\``,
      analyze(jsonl, '--format', format),
    ]);
    against(
      'Small inputs; ledgers have 5,000 rows',
      {
        '`node -e 0`': { command: [process.execPath, '-e', '0'] },
        '`analyze`, JSONL': analyze(jsonl),
        '`analyze`, CSV': analyze(csv),
        '`analyze`, parallel calls in three flows': analyze(ledger('parallel.jsonl', 5000, 'parallel')),
        '`analyze` with a design file': analyze(jsonl, '--design', 'fixtures/fits.yaml'),
        '`analyze()` of the library': library(`analyze([${JSON.stringify(jsonl)}], { budgetMs: 12000 })`),
        ...Object.fromEntries(formats),
        '`plan` from flags': budget(...'plan --budget 8s --tool-calls 14 --tool-p50 300ms --tool-p95 700ms'.split(' ')),
        '`plan` from a file': budget('plan', 'fixtures/fits.yaml'),
        '`plan --ledger`': budget('plan', 'fixtures/fits.yaml', '--ledger', jsonl),
        '`tune`': budget('tune', jsonl, '--budget', '7s'),
        '`init`': budget('init', jsonl, '--out', '-'),
        '`fleet`, 3 files': budget('fleet', 'fixtures/fleet'),
        '`export rules`': budget('export', 'rules', '--design', 'fixtures/fits.yaml'),
      },
      15,
    );
  },

  headline() {
    printHead('The five headline inputs', ['Ledger', '`budget analyze`', 'DuckDB', 'Time', 'Memory']);
    const ratios = HEADLINE.map(([name, style, rows]) => {
      const path = ledger('headline', rows, style);
      return againstDuckdb(`${name}, ${Math.round(statSync(path).size / 1e6)} MB`, path, { style, rounds: 5 });
    });
    printRow('Geometric mean', '', '', ratio(geometricMean(ratios), 1), '');
  },

  wide() {
    printHead('Other ledgers, of 2,000,000 rows unless said', [
      'Ledger',
      '`budget analyze`',
      'DuckDB',
      'Time',
      'Memory',
    ]);
    againstDuckdb('Python spacing', ledger('wide.jsonl', ROWS, 'python', 2));
    againstDuckdb('Runs in order, with ends', ledger('wide.jsonl', ROWS, 'jsonl', 3));
    againstDuckdb('Optional and reordered keys', ledger('wide.jsonl', ROWS, 'mixed keys', 4));
    againstDuckdb('Parallel calls in three flows', ledger('wide.jsonl', ROWS, 'parallel', 8), { style: 'parallel' });
    againstDuckdb('Quoted CSV, CRLF, microseconds and a zone', ledger('wide.csv', ROWS, 'quoted csv', 9), {
      style: 'csv',
    });
    againstDuckdb('`attempts[]` in each row', ledger('wide.jsonl', ROWS, 'attempts', 10));
    againstDuckdb('Dates like `June 1, 2026`, 500,000 rows', ledger('wide.csv', ROWS / 4, 'written dates', 11), {
      style: 'written dates',
    });
    againstDuckdb('Long unused fields, 1,000,000 rows', ledger('wide.jsonl', ROWS / 2, 'long fields', 5));
    ledger('wide.csv', ROWS / 2, 'short csv', 12);
    execSync(`duckdb -c "copy (from 'wide.csv') to 'wide.parquet'"`, { cwd: folder });
    againstDuckdb('Parquet, 1,000,000 rows', join(folder, 'wide.parquet'), { style: 'parquet' });
    const plain = ledger('wide.jsonl', ROWS, 'jsonl', 7);
    againstDuckdb('Standard input', '-', { stdin: plain });
    execSync('mkdir parts && split -l 1000 -a 4 --additional-suffix .jsonl wide.jsonl parts/ && gzip -1 wide.jsonl', {
      cwd: folder,
    });
    againstDuckdb('gzip', `${plain}.gz`);
    againstDuckdb('2,000 files', join(folder, 'parts/*.jsonl'));
  },

  commands() {
    for (const rows of [100_000, ROWS]) {
      const path = ledger('commands.jsonl', rows);
      against(
        `Other commands on ${rows.toLocaleString('en')} rows`,
        {
          '`analyze`': analyze(path),
          '`analyze()` of the library': library(`analyze([${JSON.stringify(path)}], { budgetMs: 12000 })`),
          '`analyze --format html`': analyze(path, '--format', 'html'),
          '`analyze --baseline`, as large': analyze(path, '--baseline', path),
          '`tune`': budget('tune', path, '--budget', '7s'),
          '`plan --ledger`': budget('plan', 'fixtures/fits.yaml', '--ledger', path),
          '`export histograms`': budget('export', 'histograms', path),
        },
        3,
      );
    }
  },

  growth() {
    printHead('Ten times the input', ['Input', 'Smaller', 'Larger', 'Time', 'Memory']);
    const grow = (name, jobs) => {
      const [smaller, larger] = race(jobs, 3);
      printRow(
        name,
        cost(smaller),
        cost(larger),
        ratio(larger.ms, smaller.ms),
        ratio(larger.megabytes, smaller.megabytes),
      );
    };
    grow('`analyze`, 2 to 20 million rows of CSV', [
      analyze(ledger('large.csv', ROWS, 'csv')),
      analyze(ledger('huge.csv', 10 * ROWS, 'csv')),
    ]);
    grow(
      '`fleet`, 100 to 1,000 scrape files',
      [100, 1000].map((count) => {
        const scrapes = join(folder, `scrapes-${count}`);
        mkdirSync(scrapes);
        writeScrapes(scrapes, count);
        return budget('fleet', scrapes);
      }),
    );
  },
};

console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`);
try {
  for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) PARTS[part]();
} finally {
  rmSync(folder, { recursive: true });
}
