import type { Finding } from '../../core/finding.js';
import { counted, formatCount, formatMs, formatMsBeside, listed } from '../../core/format.js';
import type { FlowTuning, Forecast, Outcome, TuneReport } from '../../core/reports/tune.js';
import type { Block, Page } from '../page.js';
import { sourcesBlock, VERDICT_LABELS } from '../wording.js';
import { ladderBlocks } from './tune-ladders.js';
import { beforeAndAfter, forecastTable, intervalText } from './tune-tables.js';

/** The JSON report has the rest. */
const [MOST_SUGGESTIONS, MOST_NEEDED, MOST_LADDERS, MOST_NOTES_ALIKE] = [5, 4, 3, 2];

const OBSTACLES = {
  'failed-runs': 'too many runs would fail',
  'cost-over-budget': 'a run would cost more than promised',
  'unmeasured-runs': 'too many runs are unmeasured',
};

export function tunePage({ flows, findings, design, input }: TuneReport): Page {
  const isTrying = flows.some(({ tried }) => tried);
  const shown = flows.filter(({ tried, before, ladders }) =>
    isTrying ? tried : before.latencyMs || ladders.length > 0,
  );
  return [
    ...shown.flatMap((flow) => {
      const blocks = flow.tried ? triedBlocks(flow, flow.tried) : adviceBlocks(flow);
      return [
        qualified(
          blocks[0],
          findings.filter((finding) => finding.flow === flow.name),
        ),
        ...blocks.slice(1),
      ];
    }),
    { type: 'findings', findings },
    sourcesBlock(design, input),
  ];
}

/** A passing label must not stand above a gate that fails for another reason. */
function qualified(block: Block, findings: Finding[]): Block {
  const errors = findings.filter(({ severity }) => severity === 'error').map(({ id }) => id);
  if (block.type !== 'verdict' || block.tone === 'bad' || errors.length === 0) return block;
  const label = errors.includes('failed-runs')
    ? 'FAILED RUNS'
    : errors.includes('cost-over-budget')
      ? 'OVER COST'
      : block.label;
  return { ...block, label, tone: 'bad' };
}

function triedBlocks(flow: FlowTuning, tried: Forecast): Block[] {
  const { before, percentile, budgetMs } = flow;
  const effect =
    before.percentileMs === null
      ? 'only single calls can be forecast, since no row has a run id'
      : `p${percentile} goes from ${formatMs(before.successful?.measuredMs ?? before.percentileMs)}${ofSuccessful(before)} to ${forecastText(flow, tried.after)}` +
        (budgetMs === null ? '' : `, against a budget of ${formatMs(budgetMs)}`);
  const text = [`With ${named(tried)}, ${effect}.`, ...lossSentences(tried)].join(' ');
  return [verdictBlock(flow, tried.after, 'FORECAST', text), beforeAndAfter(flow, tried), ...noteBlocks(flow, [tried])];
}

function adviceBlocks(flow: FlowTuning): Block[] {
  const { before, smallestSet } = flow;
  const suggestions = flow.suggestions.filter(
    (forecast, i) => i < MOST_SUGGESTIONS || String(forecast.changes) === String(smallestSet?.changes),
  );
  const needed = flow.needed.slice(0, MOST_NEEDED);
  const ladders = flow.ladders.slice(0, MOST_LADDERS);
  const section = (text: string, forecasts: Forecast[], recorded: boolean): Block[] =>
    forecasts.length > 0 ? [{ type: 'heading', text }, forecastTable(flow, forecasts, recorded)] : [];
  const others = flow.ladders.slice(MOST_LADDERS).map(({ step }) => step);
  return [
    verdictBlock(flow, before, 'TUNE', headline(flow)),
    ...section('Changes of configuration, largest gain first', suggestions, true),
    ...section('Not free: a faster step, or a shorter loop', needed, suggestions.length === 0),
    ...ladders.flatMap((ladder) => ladderBlocks(flow, ladder)),
    ...(others.length > 0 ? [muted(`The JSON report also has the ladders of ${listed(others)}.`)] : []),
    ...noteBlocks(flow, [...suggestions, ...needed, ...ladders.flatMap(({ hurried, patient }) => [hurried, patient])]),
  ];
}

function verdictBlock({ name }: FlowTuning, { verdict }: Outcome, plainLabel: string, text: string): Block {
  const { label, tone } = verdict ? VERDICT_LABELS[verdict] : { label: plainLabel, tone: 'muted' as const };
  return { type: 'verdict', tone, label, text: name === 'all' ? text : `${name}: ${text}` };
}

function headline(flow: FlowTuning): string {
  const { before, percentile, budgetMs, runs } = flow;
  if (before.percentileMs === null) {
    return 'No row has a run id, so the figures are of single calls. For runs, add --field run=COLUMN or --run-gap 30s.';
  }
  const measuredMs = before.successful?.measuredMs ?? before.percentileMs;
  const subject = before.successful ? counted(before.successful.runs, 'successful run') : counted(runs ?? 0, 'run');
  const measured =
    budgetMs === null
      ? formatMs(measuredMs)
      : `${formatMsBeside(measuredMs, budgetMs)} against a budget of ${formatMs(budgetMs)}`;
  return `p${percentile} of ${subject} is ${measured}. ${adviceSentence(flow)}`;
}

function adviceSentence(flow: FlowTuning): string {
  const { before, smallestSet, suggestions } = flow;
  const [best] = suggestions;
  const gives = (forecast: Forecast): string =>
    `${named(forecast)} would ${forecast.changes.length > 1 ? 'together ' : ''}make it ${forecastText(flow, forecast.after)}.`;
  if (smallestSet) {
    const count = smallestSet.changes.length;
    return `${count === 1 ? 'One change meets' : `${count} changes meet`} the budget: ${gives(smallestSet)}`;
  }
  if (!best)
    return `No change of configuration ${before.verdict === 'over' ? 'meets it, or comes nearer' : 'would shorten it'}.`;
  const { obstacle, verdict } = best.after;
  if (obstacle && verdict !== 'over') return `${gives(best)} That is no pass: ${OBSTACLES[obstacle]}.`;
  if (before.verdict === 'over') return `No set of configuration changes meets the budget. At best, ${gives(best)}`;
  return `${before.verdict ? 'No change is needed. ' : ''}The largest gain: ${gives(best)}`;
}

const named = ({ changes }: Forecast): string =>
  listed(
    changes.map((change) => `"${change}"`),
    4,
  );

const ofSuccessful = ({ successful }: Outcome): string => (successful ? ' for the successful runs' : '');

/** The figure that decides the verdict. */
function forecastText({ budgetMs }: FlowTuning, outcome: Outcome): string {
  const { successful, percentileMs, percentileIntervalMs } = outcome;
  const interval = intervalText(successful?.intervalMs ?? percentileIntervalMs);
  const figure = formatMsBeside(successful?.measuredMs ?? percentileMs ?? 0, budgetMs ?? -1);
  return figure + (interval ? ` (${interval})` : '') + ofSuccessful(outcome);
}

function lossSentences({ lostAnswers, droppedCalls, runsCutShort }: Forecast): string[] {
  return [
    ...(lostAnswers > 0 ? [`${counted(lostAnswers, 'call')} would lose the answer.`] : []),
    ...(droppedCalls > 0
      ? [`It cuts ${counted(runsCutShort, 'run')} short, by ${formatCount(droppedCalls)} calls in all.`]
      : []),
  ];
}

function noteBlocks({ caveats }: FlowTuning, forecasts: Forecast[]): Block[] {
  const all = [...forecasts.flatMap((forecast) => forecast.caveats), ...caveats];
  const notes = [...new Set(all.map(({ kind }) => kind))].flatMap((kind) => {
    const alike = [...new Set(all.filter((caveat) => caveat.kind === kind).map(({ message }) => message))];
    const rest = alike.length - MOST_NOTES_ALIKE;
    return rest > 1 ? [...alike.slice(0, MOST_NOTES_ALIKE), `The JSON report has ${rest} more like these.`] : alike;
  });
  return notes.length > 0 ? [{ type: 'facts', facts: notes.map((text) => ({ label: 'Note', text })) }] : [];
}

const muted = (text: string): Block => ({ type: 'text', tone: 'muted', text });
