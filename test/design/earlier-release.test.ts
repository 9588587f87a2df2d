import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { analyze } from '../../src/api/analyze.js';
import { plan } from '../../src/api/plan.js';
import { readDuration } from '../../src/core/duration.js';
import { loadDesign } from '../../src/design/load-design.js';
import { fixture } from '../support/cli.js';

const [design, ledger] = [fixture('0.1.0/budget.yaml'), fixture('0.1.0/ledger.jsonl')];

test('a design that version 0.1.0 wrote opens with every step, rung and promise', async () => {
  const written = parse(readFileSync(design, 'utf8'));
  const figures = ({ p50, p95, cost }) => ({
    p50Ms: p50 && readDuration(p50),
    p95Ms: p95 && readDuration(p95),
    costUsd: cost,
  });
  const { flows, reading } = await loadDesign(design);
  expect(reading.status).toEqual({ partial: 'ok' });
  expect(flows).toMatchObject([
    {
      budgetMs: 10_000,
      ttftMs: 6000,
      steps: written.flows.answer.steps.map((step) => ({ name: step.model ?? step.tool, ...figures(step) })),
    },
  ]);
  expect(flows[0].steps[1].ladder.rungs).toMatchObject(
    written.ladders.search.rungs.map((rung) => ({
      ...figures(rung),
      timeoutMs: readDuration(rung.timeout),
      hitRate: rung.hitRate,
    })),
  );
  expect(await plan({ design })).toMatchObject({ flows: [{ verdict: 'fits' }], findings: [] });
});

test('a ledger of version 0.1.0 is read to its last row', async () => {
  const rows = readFileSync(ledger, 'utf8').trimEnd().split('\n').length;
  expect(await analyze(ledger, { design })).toMatchObject({
    input: { rows, used: rows },
    flows: [{ verdict: 'within', runs: { count: 60 } }],
  });
});
