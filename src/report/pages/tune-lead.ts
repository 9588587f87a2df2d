import { causeFix, causesSummary } from '../../core/causes.js';
import {
  changesText,
  counted,
  formatCount,
  formatMs,
  formatMsBeside,
  formatShare,
  formatUsd,
  listed,
} from '../../core/format.js';
import type { CauseKind } from '../../core/reports/analyze.js';
import type { FileChange, FlowTuning, Forecast, Outcome } from '../../core/reports/tune.js';
import { type Block, facts } from '../page.js';
import { intervalInWords, mainChanges, per1000 } from './tune-tables.js';

// The first screen of a flow: whether its promise is kept, why not, and what exactly to change.

const OBSTACLES = {
  'failed-runs': 'too many runs fail',
  'cost-over-budget': 'a run costs more than promised',
  'unmeasured-runs': 'too many runs are unmeasured',
};

/** What whoever makes a change has to know first. The other caveats are notes further down. */
const CONDITIONS: readonly string[] = ['side-effects', 'independent-calls', 'same-request', 'other-answers'];

/** Causes that no change of a call's limits or tokens reaches. */
const BEYOND_REPLAY: readonly CauseKind[] = ['gaps', 'queue', 'retries'];

const decidingMs = ({ successful, percentileMs }: Outcome): number | null => successful?.measuredMs ?? percentileMs;
const ofSuccessful = ({ successful }: Outcome): string => (successful ? ' for the successful runs' : '');
const beside = (ms: number | null, limitMs: number | null): string => formatMsBeside(ms ?? 0, limitMs ?? -1);
const against = (what: string, limitMs: number | null, ms: number | null): string =>
  limitMs === null ? '' : ` against a ${what} of ${beside(limitMs, ms)}`;

const isMissed = ({ verdict, ttftVerdict, obstacle }: Outcome): boolean =>
  verdict === 'over' || ttftVerdict === 'over' || obstacle !== null;

/** The runs as they were recorded. */
export function recordedText({ before, percentile, budgetMs, ttftLimitMs, runs }: FlowTuning): string {
  const ms = decidingMs(before);
  if (ms === null) {
    return 'No row has a run id, so the figures are of single calls. For runs, add --field run=COLUMN or --run-gap 30s.';
  }
  const subject = before.successful ? counted(before.successful.runs, 'successful run') : counted(runs ?? 0, 'run');
  const firstMs = before.ttftPercentileMs;
  return [
    `p${percentile} of ${subject} is ${beside(ms, budgetMs)}${against('budget', budgetMs, ms)}.`,
    ...(before.ttftVerdict
      ? [`The first token takes ${beside(firstMs, ttftLimitMs)}${against('promise', ttftLimitMs, firstMs)}.`]
      : []),
  ].join(' ');
}

/** `p95 goes from 13.2s to 5.6s (5.4s to 6.1s)`. */
export function movementText({ before, percentile, budgetMs }: FlowTuning, { after }: Forecast): string {
  const interval = intervalInWords(after.successful?.intervalMs ?? after.percentileIntervalMs);
  const from = `${formatMs(decidingMs(before))}${ofSuccessful(before)}`;
  return `p${percentile} goes from ${from} to ${beside(decidingMs(after), budgetMs)}${interval ? ` (${interval})` : ''}${ofSuccessful(after)}`;
}

/** What a forecast does besides moving the promised percentile. */
export function effectSentences({ before, ttftLimitMs }: FlowTuning, forecast: Forecast): string[] {
  const { after, lostAnswers, droppedCalls, runsCutShort, runsMended, details, isWeak } = forecast;
  const moved = (what: string, from: string, to: string): string =>
    from === to ? `${what} stays at ${to}` : `${what} goes from ${from} to ${to}`;
  const figures = [
    before.latencyMs && moved('The p50', formatMs(before.latencyMs.p50), formatMs(after.latencyMs?.p50 ?? null)),
    ttftLimitMs !== null &&
      before.ttftMs &&
      moved('the first token', formatMs(before.ttftPercentileMs), beside(after.ttftPercentileMs, ttftLimitMs)),
    before.costUsd !== null &&
      moved('the cost of 1,000 runs', formatUsd(per1000(before.costUsd)), formatUsd(per1000(after.costUsd))),
  ].filter((text) => typeof text === 'string');
  return [
    figures.length > 0 && `${listed(figures)}.`,
    ...details,
    lostAnswers > 0 && `${counted(lostAnswers, 'call')} would lose the answer.`,
    droppedCalls > 0 &&
      `It cuts ${counted(runsCutShort, 'run')} short, by ${formatCount(droppedCalls)} calls in all, and such a run has failed.`,
    runsMended > 0 && `${counted(runsMended, 'run')} that failed would succeed.`,
    isWeak && 'This rests on calls that the ledger does not show, so it proves nothing until new runs bear it out.',
  ].filter((text) => typeof text === 'string');
}

function forecastText(flow: FlowTuning, forecast: Forecast): string {
  const { verdict, ttftVerdict, obstacle } = forecast.after;
  const verdicts = [verdict, ttftVerdict];
  const results: [applies: boolean, text: string][] = [
    [verdicts.includes('over'), ' That still misses the promise.'],
    [obstacle !== null, ` That is no pass: ${obstacle && OBSTACLES[obstacle]}.`],
    [verdicts.includes('unproven'), ' That is within the promise, though these runs do not prove it.'],
    [verdicts.includes('within'), ' That keeps the promise.'],
  ];
  const result = results.find(([applies]) => applies)?.[1] ?? '';
  return [`${movementText(flow, forecast)}.${result}`, ...effectSentences(flow, forecast)].join(' ');
}

function whyText({ before, why, budgetMs, ttftLimitMs }: FlowTuning): string | null {
  if (!why) return before.obstacle && `However fast the runs are, ${OBSTACLES[before.obstacle]}.`;
  const medianMs = before.latencyMs?.p50 ?? 0;
  const { causes, heaviest } = why;
  const most = heaviest && `${formatShare(heaviest.share)} of the calls' time goes to ${heaviest.step}.`;
  // Where even ordinary runs miss the budget, what sets the slow ones apart is beside the point.
  if (medianMs > (budgetMs ?? Infinity)) return `Even the median run takes ${formatMs(medianMs)}. ${most ?? ''}`.trim();
  const firstMs = before.ttftMs?.p50 ?? 0;
  if (before.verdict !== 'over' && firstMs > (ttftLimitMs ?? Infinity)) {
    return `Even the median run takes ${formatMs(firstMs)} to its first token.`;
  }
  return causesSummary(causes, 'slow runs') ?? most;
}

function changeText(forecast: Forecast): string {
  const { safeguards } = forecast;
  const main = mainChanges(forecast);
  if (main.length === 0) return `None is needed for speed. To give every rung a timeout: ${changesText(safeguards)}.`;
  return `${changesText(main)}.${safeguards.length > 0 ? ` Also ${changesText(safeguards)}, so that every rung has a timeout.` : ''}`;
}

export function conditionsOf({ caveats }: Forecast): string[] {
  return [...new Set(caveats.filter(({ kind }) => CONDITIONS.includes(kind)).map(({ message }) => message))];
}

export function snippetBlocks({ settings }: FlowTuning): Block[] {
  return settings.flatMap(({ where, language, lines }): Block[] => [
    { type: 'text', text: `${where}:` },
    { type: 'code', language, lines },
  ]);
}

export function writtenBlocks(written: readonly FileChange[]): Block[] {
  if (written.length === 0)
    return [
      { type: 'text', text: 'Nothing was written: there is no change that the files can carry out and do not have.' },
    ];
  return written.flatMap(({ file, diff, unreplayedSteps }): Block[] => [
    { type: 'text', text: `Wrote ${file}. Run the agent again to check it.` },
    { type: 'code', language: 'diff', lines: diff },
    facts([
      [
        'Mind',
        unreplayedSteps.length > 0
          ? `It also holds for ${listed(unreplayedSteps)}, which the ledger has no call of.`
          : null,
      ],
    ]),
  ]);
}

/** What would keep the promise where no change of configuration does. */
function furtherText(flow: FlowTuning, subject: string): string | null {
  const { before, smallestSet, needed, suggestions, advised } = flow;
  if (smallestSet || !isMissed(before)) return null;
  const weak = suggestions.find(({ isWeak, after }) => isWeak && !isMissed(after));
  if (weak)
    return `${changesText(mainChanges(weak))} may keep the promise: ${movementText(flow, weak)}. The ledger cannot show that, so try it on some runs.`;
  const enough = needed.find(({ after, runsCutShort }) => !isMissed(after) && runsCutShort === 0);
  if (!enough) return advised ? `${subject} keeps the promise.` : null;
  const more = mainChanges(enough).filter((change) => !advised?.changes.includes(change));
  const sentence = `${subject} is enough. With ${changesText(more)}${advised ? ' as well' : ''}, ${movementText(flow, enough)}.`;
  return [sentence, ...enough.details].join(' ');
}

const BEYOND_WRITING =
  'Without --write, tune also weighs changes of code, and second attempts of tools that are not marked `repeatable: true`.';

export function adviceLead(flow: FlowTuning, isWriting: boolean): Block {
  const { before, advised } = flow;
  const isPromised = before.verdict !== null || before.ttftVerdict !== null;
  const subject = isWriting ? 'No change that --write may make' : 'No change of configuration';
  const further = furtherText(flow, subject);
  const withoutAdvice = isPromised && !isMissed(before) ? 'None is needed for the promise.' : `${subject} helps.`;
  const [cause] = flow.why?.causes ?? [];
  const isBeyondReplay = !flow.smallestSet && cause !== undefined && BEYOND_REPLAY.includes(cause.kind);
  const gains = advised !== null && mainChanges(advised).length > 0;
  return facts([
    ['Why', isMissed(before) ? whyText(flow) : null],
    ['Change', advised ? changeText(advised) : (further ?? (before.latencyMs && withoutAdvice))],
    ['Forecast', gains ? forecastText(flow, advised) : null],
    ['Mind', advised && conditionsOf(advised).join(' ')],
    ['Further', advised && further],
    ['Also', isBeyondReplay ? causeFix(cause) : null],
    ['More', isWriting && !flow.smallestSet && isMissed(before) ? BEYOND_WRITING : null],
  ]);
}
