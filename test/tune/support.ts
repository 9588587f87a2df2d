import { join } from 'node:path';
import { analyze } from '../../src/api/analyze.js';
import { tune } from '../../src/api/tune.js';
import { folderWith } from '../support/cli.js';
import { jsonl } from '../support/ledgers.js';

function optionsFor(rows, { design, ...options }) {
  const folder = folderWith({ 'ledger.jsonl': jsonl(rows), 'budget.yaml': design ?? '' });
  return [[join(folder, 'ledger.jsonl')], { ...options, design: design ? join(folder, 'budget.yaml') : false }];
}

/** `design` is the text of a design file. */
export const tuneReport = (rows, options = {}) => tune(...optionsFor(rows, options));
export const tuned = async (rows, options) => (await tuneReport(rows, options)).flows[0];
export const analyzed = async (rows, options = {}) => (await analyze(...optionsFor(rows, options))).flows[0];
export const tried = async (rows, ...changes) => (await tuned(rows, { changes })).tried;
export const kindsOf = ({ caveats }) => caveats.map(({ kind }) => kind);

/** A run's rows, one after another: each is `[step, ms, more]`, or a number for an idle gap. */
export function sequence(run, ...items) {
  let nowMs = 0;
  return items.flatMap((item) => {
    const start_ms = nowMs;
    nowMs += item[1] ?? item;
    return Array.isArray(item) ? [{ run_id: `r${run}`, step: item[0], start_ms, latency_ms: item[1], ...item[2] }] : [];
  });
}

/** A model call with token counts, on a model that waits 200 ms and 0.1 ms for each input token, and writes 100 tokens a second. */
export function modelCall(step, input, output, { waitMs = 200, msPerToken = 10, isStreaming = true, ...more } = {}) {
  const firstMs = waitMs + input / 10;
  const row = { kind: 'model', model: 'big', input_tokens: input, output_tokens: output, ...more };
  return [step, firstMs + msPerToken * output, { ...row, ttft_ms: isStreaming ? firstMs : undefined }];
}

export const free = (ms, status = 'ok') => ['search', ms, { provider: 'free', status, cost_usd: 0 }];
export const paid = (ms, status = 'ok') => ['search', ms, { provider: 'paid', status, cost_usd: 0.01 }];
