import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { budget, fixture, folderWith } from '../support/cli.js';
import { call, jsonl, times } from '../support/ledgers.js';

const NAME = '<b>|[a](b)\u001b[2J\n::error::x ##[error]y @me %0A&';
const HOSTILE = { 'l.jsonl': jsonl([call('r', NAME, 9000, { flow: NAME })]) };
const SICK = ['analyze', fixture('sick.jsonl'), '--budget', '10s'];
const hostile = (format) => budget(`analyze l.jsonl --budget 1s --format ${format}`, { files: HOSTILE }).stdout;

/** The elements of an XML document, by a parser that refuses whatever is not well-formed. */
function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(xml).close();
  return elements;
}

test('the terminal report starts with the verdict, fits 80 columns and is plain when piped', () => {
  const { stdout } = budget(SICK);
  expect(stdout).toMatch(/^OVER BUDGET/);
  expect(stdout.split('\n').filter((line) => line.length > 80 && !line.includes('sick.jsonl'))).toEqual([]);
  expect(stdout).not.toContain('\u001b');
});

test('colour can be forced, and NO_COLOR beats that', () => {
  expect(budget(SICK, { env: { FORCE_COLOR: '1' } }).stdout).toContain('\u001b[31m');
  expect(budget(SICK, { env: { FORCE_COLOR: '1', NO_COLOR: '1' } }).stdout).not.toContain('\u001b');
});

test.each(['text', 'json', 'markdown', 'junit', 'github', 'html'])(
  '%s carries no escape code and no command of the ledger',
  (format) => {
    const output = hostile(format);
    expect(output).toContain('over-budget');
    expect(output).not.toContain('\u001b');
    expect(output).not.toMatch(/^\s*::error::x|##\[error\]/m);
  },
);

test('JSON keeps a name exactly', () => {
  expect(JSON.parse(hostile('json')).flows[0].steps[0].name).toBe(NAME);
});

test('Markdown has no tag, link, mention or extra column from a name', () => {
  const markdown = hostile('markdown');
  expect(markdown).not.toMatch(/<b>|[^\\]\]\(b\)|@me/);
  const [head, , row] = markdown.split('\n').filter((line) => line.startsWith('|'));
  expect(row.split(/(?<!\\)\|/)).toHaveLength(head.split('|').length);
});

test('JUnit is well-formed whatever the names', () => {
  expect(elementsOf(hostile('junit')).find(({ tag }) => tag === 'testcase').classname).toContain('<b>|[a](b)');
});

test('JUnit has a case for each promise, which fails just when the gate does', () => {
  const files = {
    'l.jsonl': jsonl(times(60, (i) => call(`r${i}`, 'x', 900, { ttft_ms: 600, cost_usd: 0.5 }))),
    'budget.yaml': 'flows: { answer: { budget: 1s, ttft: 500ms, cost: 1 } }',
  };
  const outline = (flags) =>
    elementsOf(budget(`analyze l.jsonl --format junit${flags}`, { files }).stdout)
      .slice(1)
      .map(({ tag, name, type, failures }) => failures ?? name ?? type ?? tag);
  expect(outline('')).toEqual([
    '1',
    'p95 latency',
    'time to first token',
    'ttft-over-budget',
    'cost per run',
    'line item x',
  ]);
  expect(outline(' --fail-on never')[0]).toBe('0');
});

test("an annotation stands at the promise's line in the design file", () => {
  const files = {
    'l.jsonl': jsonl([call('r', 'x', 9000)]),
    'budget.yaml': '# Promises\nflows:\n  answer:\n    budget: 1s\n',
  };
  expect(budget('analyze l.jsonl --format github', { files }).stdout).toMatch(
    /^::error file=budget\.yaml,line=4,title=over-budget answer::p95 is 9s .*100%25.*%0AFix: /,
  );
});

test('no report carries a prompt, even one that serves as the run id', () => {
  const files = {
    'l.jsonl': jsonl(
      times(3, (i) => ({
        task: `my secret question ${i}`,
        model: 'm',
        latency_ms: 900,
        prompt: 'secret',
        error: 'secret',
      })),
    ),
  };
  const { cwd, stdout } = budget('analyze l.jsonl --budget 1ms --out r.json --out r.md --out r.xml --out r.html', {
    files,
  });
  const written = readdirSync(cwd).filter((file) => file.startsWith('r.'));
  expect(written).toHaveLength(4);
  for (const text of [stdout, ...written.map((file) => readFileSync(join(cwd, file), 'utf8'))])
    expect(text).not.toContain('secret');
});

test('--out never replaces an input, by any name, and then writes nothing', () => {
  const ledger = JSON.stringify([call('r', 'x', 5)]);
  const cwd = folderWith({ 'l.json': ledger });
  symlinkSync('l.json', join(cwd, 'link.json'));
  for (const name of ['./l.json', 'link.json'])
    expect(budget(`analyze l.json --out r.md --out ${name}`, { cwd }).status).toBe(2);
  expect([readdirSync(cwd).sort(), readFileSync(join(cwd, 'l.json'), 'utf8')]).toEqual([
    ['l.json', 'link.json'],
    ledger,
  ]);
});

test('equal input gives equal output', () => {
  const { stdout } = budget([...SICK, '--format', 'html']);
  expect(stdout).toContain('</html>');
  expect(budget([...SICK, '--format', 'html'], { env: { TZ: 'Asia/Tokyo' } }).stdout).toBe(stdout);
});

test('the HTML stays under 1 MB with hundreds of flows and findings', () => {
  const ledger = jsonl(
    times(400, (flow) => times(30, (i) => call(`r${flow}-${i % 3}`, `step ${i}`, 100 + i, { flow: `flow ${flow}` }))),
  );
  const { stdout } = budget('analyze l.jsonl --budget 10ms --format html', { files: { 'l.jsonl': ledger } });
  expect(Buffer.byteLength(stdout)).toBeLessThan(1e6);
  expect(stdout).toContain('left out for size');
});

test('a narrow miss of a cost, or of a budget in a fleet, shows in its two figures', () => {
  const bucket = (le, total) => `gen_ai_invoke_agent_duration_seconds_bucket{le="${le}"} ${total}\n`;
  const files = {
    'l.jsonl': jsonl(times(100, (i) => call(`r${i}`, 's', 5, { cost_usd: 0.010004 }))),
    'd.yaml': 'flows: { a: { budget: 1s, cost: 0.01 } }',
    'b.prom': bucket(1.997, 90) + bucket(1.999, 100) + bucket('+Inf', 100),
  };
  expect(budget('analyze l.jsonl --design d.yaml', { files }).stdout).toMatch(
    /\$0\.010004 on average against a promise of \$0\.01\./,
  );
  // The 95th of 100 runs lies halfway through the last ten.
  expect(budget('fleet b.prom --budget 1997ms', { files }).stdout).toMatch(/p95 is 1998ms .* against 1997ms/);
});

test('a histogram with 150,000 buckets still gives a page', () => {
  const les = [...times(150_000, (i) => i + 1), '+Inf'];
  const text = les.map((le, i) => `gen_ai_invoke_agent_duration_seconds_bucket{le="${le}"} ${i + 1}\n`).join('');
  const { status, stdout } = budget('fleet a.prom --budget 1s --format html', { files: { 'a.prom': text } });
  expect([status, stdout.includes('150,000 of 150,001 runs')]).toEqual([1, true]);
});
