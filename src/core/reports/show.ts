import type { Cause, TimeParts } from './analyze.js';
import type { BaseReport, InputSummary, Percentiles } from './common.js';
import type { RunExample } from './run-example.js';

/** One run up close. It judges nothing, so it has no checks and no findings. */
export interface ShowReport extends BaseReport {
  command: 'show';
  input: InputSummary;
  flow: string;
  budgetMs: number | null;
  run: RunExample;
  outcome: 'done' | 'failed' | 'cancelled' | 'unfinished' | 'unmeasured';
  /** ISO 8601. Null without dates. */
  start: string | null;
  ttftMs: number | null;
  costUsd: number | null;
  timeMs: TimeParts;
  /** The measured runs of its flow, and how many of them took longer. */
  runs: { count: number; slower: number; latencyMs: Percentiles | null };
  /** What sets it apart from the flow's other runs. Empty unless it is slower than their mean. */
  causes: Cause[];
}
