import type { Finding } from '../../core/finding.js';
import { changesText, formatMs, listed } from '../../core/format.js';
import { VERDICTS } from '../../core/reports/common.js';
import type { FlowTuning, Forecast, Outcome, TuneReport } from '../../core/reports/tune.js';
import { type Block, facts, muted, type Page, type VerdictBlock } from '../page.js';
import { errorsByFlow, flowPrefix, sourcesBlock, VERDICT_LABELS } from '../wording.js';
import { ladderBlocks } from './tune-ladders.js';
import {
  adviceLead,
  conditionsOf,
  effectSentences,
  movementText,
  recordedText,
  snippetBlocks,
  writtenBlocks,
} from './tune-lead.js';
import { beforeAndAfter, forecastTable } from './tune-tables.js';

/** The JSON report has the rest. */
const [MOST_SUGGESTIONS, MOST_NEEDED, MOST_LADDERS, MOST_NOTES_ALIKE] = [5, 4, 3, 2];

const FAILING_LABELS: Partial<Record<Finding['id'], string>> = {
  'failed-runs': 'FAILED RUNS',
  'cost-over-budget': 'OVER COST',
};

export function tunePage({ flows, findings, design, input, written }: TuneReport): Page {
  const isTrying = flows.some(({ tried }) => tried);
  const shown = flows.filter(({ tried, before, ladders }) =>
    isTrying ? tried : before.latencyMs || ladders.length > 0,
  );
  const errors = errorsByFlow(findings);
  return [
    ...shown.flatMap((flow, i): Block[] => {
      const { tried } = flow;
      const verdict = qualified(
        tried ? triedVerdict(flow, tried) : adviceVerdict(flow, written !== null),
        errors.get(flow.name) ?? [],
      );
      const wrote = written && i === shown.length - 1 ? writtenBlocks(written) : [];
      const lead = [...(verdict.lead ?? []), ...(written ? wrote : snippetBlocks(flow))];
      const details = tried ? [beforeAndAfter(flow, tried), ...noteBlocks(flow, tried, [tried])] : adviceBlocks(flow);
      return [{ ...verdict, lead }, ...details];
    }),
    { type: 'findings', findings },
    sourcesBlock(design, input),
  ];
}

/** A passing label must not stand above a gate that fails for another reason. */
function qualified(block: VerdictBlock, errors: readonly Finding[]): VerdictBlock {
  if (block.tone === 'bad' || errors.length === 0) return block;
  const label = errors.map(({ id }) => FAILING_LABELS[id]).find(Boolean);
  const fault = label ? undefined : errors.find(({ step }) => step !== undefined);
  if (!fault) return { ...block, label: label ?? block.label, tone: 'bad' };
  const told = facts([
    ['Fault', `${fault.step}: ${fault.message}`],
    ['Fix', fault.fix],
  ]);
  return { ...block, label: 'AT FAULT', tone: 'bad', lead: [told, ...(block.lead ?? [])] };
}

function verdictBlock(
  { name }: FlowTuning,
  outcome: Outcome,
  plainLabel: string,
  text: string,
  lead: Block,
): VerdictBlock {
  const worst = VERDICTS.findLast((verdict) => verdict === outcome.verdict || verdict === outcome.ttftVerdict);
  const { label, tone } = worst ? VERDICT_LABELS[worst] : { label: plainLabel, tone: 'muted' as const };
  return { type: 'verdict', tone, label, text: flowPrefix(name) + text, lead: [lead] };
}

function triedVerdict(flow: FlowTuning, tried: Forecast): VerdictBlock {
  const { before, budgetMs } = flow;
  const effect =
    before.percentileMs === null
      ? 'only single calls can be forecast, since no row has a run id'
      : movementText(flow, tried) + (budgetMs === null ? '' : `, against a budget of ${formatMs(budgetMs)}`);
  const text = [`With ${changesText(tried.changes)}, ${effect}.`, ...effectSentences(flow, tried)].join(' ');
  return verdictBlock(flow, tried.after, 'FORECAST', text, facts([['Mind', conditionsOf(tried).join(' ')]]));
}

const adviceVerdict = (flow: FlowTuning, isWriting: boolean): VerdictBlock =>
  verdictBlock(flow, flow.before, 'TUNE', recordedText(flow), adviceLead(flow, isWriting));

function adviceBlocks(flow: FlowTuning): Block[] {
  const suggestions = flow.suggestions.filter(
    (forecast, i) => i < MOST_SUGGESTIONS || String(forecast.changes) === String(flow.smallestSet?.changes),
  );
  const needed = flow.needed.slice(0, MOST_NEEDED);
  const ladders = flow.ladders.slice(0, MOST_LADDERS);
  const section = (text: string, forecasts: Forecast[], recorded: boolean): Block[] =>
    forecasts.length > 0 ? [{ type: 'heading', text }, forecastTable(flow, forecasts, recorded)] : [];
  const details = [...new Set(needed.flatMap((forecast) => forecast.details))];
  const others = flow.ladders.slice(MOST_LADDERS).map(({ step }) => step);
  const versions = ladders.flatMap(({ hurried, patient }) => [hurried, patient]);
  return [
    ...section('Changes of configuration, largest gain first', suggestions, true),
    ...section(
      'Not free: fewer tokens, another model, a faster step or a shorter loop',
      needed,
      suggestions.length === 0,
    ),
    ...(details.length > 0 ? [muted(details.join(' '))] : []),
    ...ladders.flatMap((ladder) => ladderBlocks(flow, ladder)),
    ...(others.length > 0 ? [muted(`The JSON report also has the ladders of ${listed(others)}.`)] : []),
    ...noteBlocks(flow, flow.advised, [...suggestions, ...needed, ...versions]),
  ];
}

/** The caveats, but for the conditions that the first screen gave with `leading`. */
function noteBlocks({ caveats }: FlowTuning, leading: Forecast | null, forecasts: Forecast[]): Block[] {
  const told = leading ? conditionsOf(leading) : [];
  const all = [...forecasts.flatMap((forecast) => forecast.caveats), ...caveats].filter(
    ({ message }) => !told.includes(message),
  );
  const notes = [...new Set(all.map(({ kind }) => kind))].flatMap((kind) => {
    const messages = [...new Set(all.filter((caveat) => caveat.kind === kind).map(({ message }) => message))];
    const alike = messages.filter(
      (message) => !messages.some((other) => other !== message && other.startsWith(message)),
    );
    const rest = alike.length - MOST_NOTES_ALIKE;
    return rest > 1 ? [...alike.slice(0, MOST_NOTES_ALIKE), `The JSON report has ${rest} more like these.`] : alike;
  });
  return notes.length > 0 ? [{ type: 'facts', facts: notes.map((text) => ({ label: 'Note', text })) }] : [];
}
