import type { Check, Missing } from '../../checks/check.js';
import { counted, formatMs, listed, quote } from '../../core/format.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { type CheckedFlow, type Remark, severityOf } from '../rule.js';

type Words = [message: string, fix: string];

const NOT_IN_LEDGER: Record<string, Words> = {
  ttft: [
    'A first token is promised, and no run has one.',
    'Log ttft_ms on the last model call or the run, or name its column with --field ttft=COLUMN.',
  ],
  cost: ['A cost is promised, and no row has one.', 'Log cost_usd, or name its column with --field cost=COLUMN.'],
  baseline: ['The baseline has no run of this flow to compare with.', 'Record a baseline that has it.'],
};

const NOT_IN_HISTOGRAMS: Record<string, Words> = {
  latency: [
    'A budget is promised, and no histogram times whole runs.',
    'Record gen_ai.invoke_agent.duration, or name your own histogram with --metric.',
  ],
  ttft: [
    'A first token is promised, and no histogram times it.',
    'Record gen_ai.client.operation.time_to_first_chunk, or name your own histogram with --ttft-metric.',
  ],
  cost: ['A cost is promised, and latency histograms hold none.', 'Check it with `budget analyze` on a ledger.'],
};

export function noData(checked: CheckedFlow): Remark[] {
  const remarks = checked.checks.flatMap((check): Remark[] => {
    const { missing } = check;
    if (!missing) return [];
    const [message, fix] = wordsOf(checked, check, missing);
    const rung = missing.what === 'rung' ? missing.rung : undefined;
    const location = missing.what === 'flow' || missing.what === 'steps' ? checked.flow.locations.flow : undefined;
    return [{ severity: severityOf(check), check, rung, location, message, fix }];
  });
  // Where there is no run at all, saying so once is enough.
  const lacksRuns = remarks.find(({ check }) => check?.missing?.what === 'flow' || check?.missing?.what === 'runs');
  return lacksRuns ? [lacksRuns] : remarks;
}

function wordsOf({ flow }: CheckedFlow, check: Check, missing: Missing): Words {
  switch (missing.what) {
    case 'flow':
      if (check.promise === 'baseline')
        return [
          `The baseline has runs of the flow ${quote(flow.name)}, and the ledger has none.`,
          'Run that flow too, choose flows with --where flow=NAME, or record a new baseline.',
        ];
      return [
        `The ledger has no run of the flow ${quote(flow.name)}.`,
        missing.known.length > 0
          ? didYouMean(flow.name, missing.known)
          : 'Log a `flow` on each row, or name its column with --field flow=COLUMN.',
      ];
    case 'series':
      return [
        `${missing.metric} has no series with ${missing.label}=${quote(flow.name)}.`,
        missing.known.length > 0
          ? didYouMean(flow.name, missing.known)
          : 'Record the flow as that label, or name another with --flow-label.',
      ];
    case 'runs':
      return [
        `No run has a latency to check: ${missing.account}.`,
        check.source === 'histograms'
          ? 'Try again once some runs have ended, and check --cancelled.'
          : 'Give a ledger with runs that finished, each with a run id.',
      ];
    case 'run-ids':
      return [
        `No run id is on ${counted(missing.calls, 'call')}, the longest of ${formatMs(missing.longestMs)}, so the budget was not held against them.`,
        'Log run_id on every row.',
      ];
    case 'values':
      return (check.source === 'histograms' ? NOT_IN_HISTOGRAMS : NOT_IN_LEDGER)[check.promise];
    case 'step':
      return stepWords(check, missing.known);
    case 'renamed':
      return [
        `The ledger has no step ${quote(check.step ?? '')}. It has model steps that the design does not name: ${listed(missing.steps.map(quote))}.`,
        'If they are the same calls, use those names in the design, or write it again with `budget init`.',
      ];
    case 'rung':
      return [
        `The ledger does not measure ${quote(missing.rung)}, and the design gives it no latency, so the ladder's timeouts were not applied.`,
        missing.known.length > 0
          ? `${didYouMean(missing.rung, missing.known)} Or state its p50 and p95.`
          : 'State its p50 and p95.',
      ];
    case 'figures':
      return [
        `${check.promise === 'cost' ? 'A cost' : 'A first token'} is promised and cannot be predicted, so it was not checked.`,
        `Add ${listed(missing.needed, 4)}.`,
      ];
    case 'steps':
      return [
        `The flow ${quote(flow.name)} has no steps and no runs, so nothing was checked.`,
        'List its steps, or give a ledger with its runs.',
      ];
  }
}

function stepWords({ step = '', source }: Check, known: string[]): Words {
  const nearest = didYouMean(step, known);
  if (source === 'prediction')
    return [
      `The ledger does not measure ${quote(step)}, and the design gives it no latency.`,
      `${nearest} Or state its p50 and p95.`,
    ];
  const lack =
    source === 'histograms'
      ? 'no histogram has it as its gen_ai_tool_name or step'
      : 'the ledger measures no such step';
  return [`${quote(step)} has a line item, and ${lack}.`, nearest];
}
