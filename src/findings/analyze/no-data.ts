import { hasPromise, stepsOf } from '../../core/design.js';
import { counted, formatMs, quote } from '../../core/format.js';
import { didYouMean } from '../../stats/nearest-name.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const noData: Rule<AnalyzeFigures> = {
  id: 'no-data',
  check: (figures): Draft[] =>
    figures.hasRows
      ? [...unmeasuredPromises(figures), ...unmeasuredSteps(figures), ...callsOutsideRuns(figures)]
      : [missingFlow(figures)],
};

function missingFlow({ flow, ledgerFlows }: AnalyzeFigures): Draft {
  return {
    severity: 'error',
    location: flow.locations.flow,
    message: `The ledger has no run of the flow ${quote(flow.name)}.`,
    fix:
      ledgerFlows.length > 0
        ? didYouMean(flow.name, ledgerFlows)
        : 'Log a `flow` on each row, or name its column with --field flow=COLUMN.',
  };
}

function unmeasuredPromises({ flow, promises, runs, hasBaseline, baseline }: AnalyzeFigures): Draft[] {
  const { ttftMs, costUsd, locations } = flow;
  if (!runs?.count && (hasBaseline || hasPromise(flow))) {
    const left = runs ? `: ${runs.cancelled} cancelled, ${runs.unfinished} unfinished, ${runs.failed} failed` : '';
    return [
      {
        severity: 'error',
        location: locations.budget,
        message: `No run has a latency to check${left}.`,
        fix: 'Give a ledger with runs that finished, each with a run id.',
      },
    ];
  }
  const drafts: Draft[] = [];
  if (ttftMs !== undefined && !promises.ttft) {
    const fix = 'Log ttft_ms on the last model call or the run, or name its column with --field ttft=COLUMN.';
    drafts.push({
      severity: 'error',
      promise: 'ttft',
      location: locations.ttft,
      message: 'A first token is promised, and no run has one.',
      fix,
    });
  }
  if (costUsd !== undefined && !promises.cost) {
    const fix = 'Log cost_usd, or name its column with --field cost=COLUMN.';
    drafts.push({
      severity: 'error',
      promise: 'cost',
      location: locations.cost,
      message: 'A cost is promised, and no row has one.',
      fix,
    });
  }
  if (hasBaseline && !baseline) {
    drafts.push({
      severity: 'error',
      message: 'The baseline has no run of this flow to compare with.',
      fix: 'Record a baseline that has it.',
    });
  }
  return drafts;
}

function unmeasuredSteps({ flow, steps }: AnalyzeFigures): Draft[] {
  const measured = steps.filter(({ latencyMs }) => latencyMs);
  return stepsOf(flow.steps)
    .filter(({ name, budgetMs }) => budgetMs !== undefined && !measured.some(({ designed }) => designed?.name === name))
    .map(({ name, location }) => ({
      severity: 'error',
      step: name,
      location,
      message: `${quote(name)} has a line item, and the ledger measures no such step.`,
      fix: didYouMean(
        name,
        measured.map((step) => step.name),
      ),
    }));
}

function callsOutsideRuns({
  flow: { budgetMs },
  runs,
  steps,
  looseCalls: { count, longestMs },
}: AnalyzeFigures): Draft[] {
  if (count === 0 || budgetMs === undefined || !runs?.count) return [];
  const calls = steps.reduce((total, step) => total + step.calls, 0);
  return [
    {
      // Then the runs that were checked may well be the lesser part, or the better one.
      severity: longestMs > budgetMs || 2 * count > calls ? 'error' : 'warning',
      message: `No run id is on ${counted(count, 'call')}, the longest of ${formatMs(longestMs)}, so the budget was not held against them.`,
      fix: 'Log run_id on every row.',
    },
  ];
}
