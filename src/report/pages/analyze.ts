import { counted, formatCount, formatMs } from '../../core/format.js';
import { groupBy, sumOf } from '../../core/lists.js';
import type { AnalyzeReport, FlowAnalysis } from '../../core/reports/analyze.js';
import type { Block, Page, VerdictBlock } from '../page.js';
import { againstText, flowPrefix, sourcesBlock, VERDICT_LABELS } from '../wording.js';
import { runFacts } from './analyze-facts.js';
import { leadOf } from './analyze-lead.js';
import { baselineTables, groupTable, modelTables, rungTable, scopeTable, stepTable } from './analyze-tables.js';

export function analyzePage({ flows, findings, design, input, baselineInput, by }: AnalyzeReport): Page {
  const findingsOf = groupBy(findings, ({ flow }) => flow);
  return [
    ...flows.flatMap((flow): Block[] => {
      const own = findingsOf.get(flow.name) ?? [];
      const errors = own.filter(({ severity }) => severity === 'error');
      return [
        {
          ...verdictOf(flow, errors.some(({ id }) => id !== 'over-budget') ? errors.length : 0),
          lead: leadOf(flow, own),
        },
        ...baselineTables(flow, baselineInput),
        { type: 'histogram', bins: flow.runs?.histogram ?? [], budgetMs: flow.budgetMs },
        runFacts(flow),
        ...stepTable(flow, new Set(errors.map(({ step }) => step))),
        scopeTable(flow),
        ...modelTables(flow),
        rungTable(flow),
        ...groupTable(flow, by),
      ];
    }),
    { type: 'findings', findings },
    sourcesBlock(design, input),
    ...(baselineInput ? [sourcesBlock(null, baselineInput)] : []),
  ];
}

function verdictOf(
  { name, promises: { latency }, percentile, runs, steps, baseline }: FlowAnalysis,
  errors: number,
): VerdictBlock {
  const subject = flowPrefix(name);
  // A green label must not stand above a gate that fails for another reason.
  const others =
    errors > 0 ? ` ${errors === 1 ? 'An error finding stands' : `${errors} error findings stand`} below.` : '';
  if (latency) {
    const { label, tone } = VERDICT_LABELS[latency.verdict];
    const text =
      `${subject}p${percentile}${latency.successfulOnly ? ' of successful runs' : ''} is ${againstText(latency.measuredMs, latency.limitMs)}. ` +
      `${formatCount(latency.over)} of ${counted(latency.runs, 'run')} took longer` +
      (latency.unmeasured > 0 ? `, and ${counted(latency.unmeasured, 'run is', 'runs are')} unmeasured.` : '.');
    return {
      type: 'verdict',
      label,
      tone: others && tone === 'good' ? 'warn' : tone,
      text: latency.verdict === 'over' ? text : text + others,
    };
  }
  if (!runs?.latencyMs) {
    const calls = sumOf(steps, (step) => step.calls);
    if (runs || calls === 0)
      return { type: 'verdict', label: 'NO DATA', tone: 'bad', text: `${subject}no run has a latency.` };
    const text = `${subject}${counted(calls, 'call')} without a run id. For whole runs, add --field run=COLUMN, --run-gap 30s or --run-per-row.`;
    return { type: 'verdict', label: 'NO RUNS', tone: 'warn', text };
  }
  const p95 = formatMs(runs.latencyMs.p95);
  const measured =
    subject + (runs.count > 1 ? `p95 is ${p95} over ${counted(runs.count, 'run')}` : `the one run took ${p95}`);
  if (!baseline) return { type: 'verdict', label: 'NO BUDGET', tone: 'warn', text: `${measured}.${others}` };
  const tone = ({ slower: 'bad', faster: 'good', unchanged: 'good', unclear: 'warn' } as const)[baseline.verdict];
  const text = `${measured}, and was ${formatMs(baseline.changes.p95.beforeMs)} in the baseline.${baseline.verdict === 'slower' ? '' : others}`;
  return { type: 'verdict', label: baseline.verdict.toUpperCase(), tone, text };
}
