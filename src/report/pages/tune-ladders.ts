import { formatMs, formatShare, formatUsd } from '../../core/format.js';
import type { FlowTuning, LadderAdvice } from '../../core/reports/tune.js';
import { type Block, muted, table } from '../page.js';
import { answerRateText } from './tune-tables.js';

/** A ladder's trade between latency and cost, and its two versions as YAML. */
export function ladderBlocks({ percentile, before }: FlowTuning, { step, trade, yaml }: LadderAdvice): Block[] {
  const hasRuns = before.latencyMs !== null;
  const showsAnswers = trade.some(({ answerRate }) => answerRate < 1);
  const rows = trade.map((point) => [
    point.version ?? '',
    point.label,
    formatMs(hasRuns ? point.percentileMs : point.callP95Ms),
    formatUsd(hasRuns ? point.costPer1000RunsUsd : point.costPer1000CallsUsd),
    point.cutOffShare > 0 ? formatShare(point.cutOffShare) : '',
    showsAnswers ? answerRateText(point.answerRate) : '',
  ]);
  const figures = hasRuns ? [`run p${percentile}`, '$/1k runs'] : ['call p95', '$/1k calls'];
  return [
    { type: 'heading', text: `The ladder of ${step}, cheapest first` },
    table(['version', 'rungs', ...figures, 'answers cut', 'answered'], rows, 2),
    muted('Two versions to keep in the design file, for a step to name as its `ladder`:'),
    { type: 'code', language: 'yaml', lines: yaml.trimEnd().split('\n') },
  ];
}
