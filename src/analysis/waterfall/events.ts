import { isAnswer, KIND_NAMES, Kind, Status } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import type { StatusName } from '../../core/reading.js';
import type { RunLine } from '../../core/reports/run-example.js';
import { answerOf, CallLayout, FrameRole, type RunTable } from '../../core/run-table.js';
import type { Timeline } from '../../runs/timeline.js';
import { expectedMs } from '../models/fit-speed.js';
import { modelKeyOf, modelNameOf } from '../models/model-calls.js';
import { type ModelSpeed, tokenCallOf } from '../models/speeds.js';
import type { MeasuredStep } from '../steps.js';

/** Less than this share of a run is not worth a line of its own. */
export const NOTABLE_SHARE = 0.02;
/** A call is long if it is notable and takes this many times its step's median. */
const LONG_FACTOR = 2;
/** With more attempts than this, those before the last fold into one line. */
const MOST_ATTEMPTS = 4;
const STATUS_WORDS: Record<Status, StatusName> = {
  [Status.Unstated]: 'ok',
  [Status.Ok]: 'ok',
  [Status.Miss]: 'miss',
  [Status.Error]: 'error',
  [Status.Cancelled]: 'cancelled',
  [Status.Timeout]: 'timeout',
};

/** What is usual in a flow, to hold a run's calls against. */
export interface Usual {
  steps: Map<number, MeasuredStep>;
  speeds: Map<string, ModelSpeed>;
}

/** A call, scope, gap or pause of one run. */
export interface RunEvent {
  line: RunLine;
  /** The scope that holds it. */
  parent: RunEvent | null;
  /** A call's attempts and the waits between them, where it has several. */
  details: RunLine[];
}

export function lineOf(type: RunLine['type'], name: string, startMs: number, endMs: number): RunLine {
  return {
    type,
    name,
    depth: 0,
    startMs: roundMs(startMs),
    endMs: roundMs(endMs),
    latencyMs: roundMs(endMs - startMs),
    onCriticalPath: true,
    calls: 0,
    kind: null,
    provider: null,
    status: null,
    inputTokens: null,
    outputTokens: null,
    ttftMs: null,
    usualMs: null,
    usualOutputTokens: null,
    expectedMs: null,
    isLong: false,
  };
}

const known = (value: number): number | null => (value >= 0 ? value : null);

/** What an attempt's row says, wherever it is shown. */
export function attemptFacts({ rows }: RunTable, row: number): { provider: string | null; status: StatusName } {
  return {
    provider: rows.provider?.names.nameOf(rows.provider.codes[row]) || null,
    status: STATUS_WORDS[rows.status[row] as Status],
  };
}

/** All that happened in the run that `timeline` holds. `path` has the attempts that the run waited for. */
export function eventsOf(runs: RunTable, run: number, timeline: Timeline, path: Set<number>, usual: Usual): RunEvent[] {
  const { frames } = runs;
  const scopes = new Map<number, RunEvent>();
  const events: RunEvent[] = [];
  for (let frame = frames?.firstFrame[run] ?? 0; frames && frame < frames.firstFrame[run + 1]; frame++) {
    if (frames.role[frame] === FrameRole.Span) continue;
    const [name, startMs] = [frames.names.nameOf(frames.name[frame]), frames.startMs[frame]];
    const isScope = frames.role[frame] === FrameRole.Scope;
    const line = isScope
      ? lineOf('scope', name, startMs, startMs + frames.latencyMs[frame])
      : { ...lineOf('pause', name, startMs, startMs), latencyMs: frames.latencyMs[frame] };
    const event = { line, parent: scopes.get(frames.parent[frame]) ?? null, details: [] };
    events.push(event);
    if (isScope) scopes.set(frame, event);
  }
  const attempts = Array.from({ length: timeline.calls.count }, (): RunLine[] => []);
  for (let span = 0; span < timeline.attempts.count; span++) {
    const { row, call, startMs, endMs } = timeline.attempts;
    const facts = attemptFacts(runs, row[span]);
    const line = lineOf('attempt', facts.provider ?? '', startMs[span], endMs[span]);
    attempts[call[span]].push(Object.assign(line, facts, { onCriticalPath: path.has(span) }));
  }
  const calls = attempts.map((own, span): RunEvent => {
    const line = callLine(runs, run, timeline, span, usual);
    line.onCriticalPath = own.some(({ onCriticalPath }) => onCriticalPath);
    const parent = scopes.get(frames?.scopeOfCall[timeline.firstCall + span] ?? -1) ?? null;
    return { line, parent, details: own.length > 1 ? detailsOf(line, own) : [] };
  });
  return [...events, ...calls, ...gapsOf(runs, run, timeline, scopes)];
}

function callLine(runs: RunTable, run: number, timeline: Timeline, span: number, usual: Usual): RunLine {
  const { calls, rows } = runs;
  const call = timeline.firstCall + span;
  const row = answerOf(runs, call);
  const tokens = tokenCallOf(runs, row);
  const modelKey = modelKeyOf(runs, call, row);
  const fit = modelKey < 0 ? null : usual.speeds.get(modelNameOf(runs, modelKey))?.fit;
  const step = usual.steps.get(calls.step[call]);
  // A step's only call cannot be held against itself.
  const usualMs = step && step.calls > 1 ? (step.latencyMs?.p50 ?? null) : null;
  const name = rows.step.names.nameOf(calls.step[call]);
  const line = lineOf('call', name, timeline.calls.startMs[span], timeline.calls.endMs[span]);
  const latencyMs = known(calls.latencyMs[call]) ?? line.latencyMs;
  return Object.assign(line, attemptFacts(runs, row), {
    latencyMs,
    calls: Number(calls.kind[call] !== Kind.Queue),
    kind: KIND_NAMES[calls.kind[call]],
    inputTokens: known(tokens.inputTokens),
    outputTokens: known(tokens.outputTokens),
    ttftMs: known(tokens.ttftMs),
    usualMs,
    usualOutputTokens: usualMs === null ? null : (step?.outputTokens?.p50 ?? null),
    expectedMs:
      fit?.output.isTold && isAnswer(calls.status[call]) && tokens.outputTokens >= 0
        ? Math.round(expectedMs(fit, tokens))
        : null,
    isLong: usualMs !== null && latencyMs > LONG_FACTOR * usualMs && latencyMs >= NOTABLE_SHARE * runs.latencyMs[run],
  });
}

function detailsOf(call: RunLine, attempts: RunLine[]): RunLine[] {
  const { kind, onCriticalPath } = call;
  // Retries of one provider need not repeat its name.
  if (attempts.every(({ provider }) => provider === call.provider)) for (const attempt of attempts) attempt.name = '';
  const last = attempts[attempts.length - 1];
  if (attempts.length > MOST_ATTEMPTS) {
    const earlier = lineOf('fold', `${attempts.length - 1} earlier attempts`, call.startMs, last.startMs);
    return [
      { ...earlier, kind, onCriticalPath },
      { ...last, kind },
    ];
  }
  let endMs = call.startMs;
  return attempts.flatMap((attempt) => {
    const wait = { ...lineOf('wait', '', endMs, attempt.startMs), onCriticalPath };
    endMs = Math.max(endMs, attempt.endMs);
    return [...(wait.latencyMs > NOTABLE_SHARE * call.latencyMs ? [wait] : []), { ...attempt, kind }];
  });
}

/** The notable stretches in which no call ran, each named after the innermost span that covers it. */
function gapsOf(runs: RunTable, run: number, { calls }: Timeline, scopes: Map<number, RunEvent>): RunEvent[] {
  const { frames } = runs;
  const runMs = runs.latencyMs[run];
  const isNotable = ([fromMs, toMs]: number[]): boolean => toMs - fromMs > Math.max(1, NOTABLE_SHARE * runMs);
  const stretches: number[][] = [];
  let busyUntilMs = 0;
  for (let span = 0; span <= calls.count; span++) {
    const stretch = [busyUntilMs, span < calls.count ? calls.startMs[span] : runMs];
    if (isNotable(stretch)) stretches.push(stretch);
    if (span < calls.count) busyUntilMs = Math.max(busyUntilMs, calls.endMs[span]);
  }
  const unnamed = ([fromMs, toMs]: number[]): RunEvent => ({
    line: lineOf('gap', '', fromMs, toMs),
    parent: null,
    details: [],
  });
  if (!frames || runs.layout[run] === CallLayout.Assumed) return stretches.map(unnamed);
  const first = frames.firstFrame[run];
  const own = Array.from({ length: frames.firstFrame[run + 1] - first }, (_, i) => first + i)
    .filter((frame) => frames.role[frame] !== FrameRole.Pause)
    .map((frame) => ({ frame, fromMs: frames.startMs[frame], toMs: frames.startMs[frame] + frames.latencyMs[frame] }))
    .filter(({ fromMs, toMs }) => isNotable([fromMs, toMs]));
  return stretches.flatMap(([fromMs, toMs]) => {
    const edges = own.flatMap((span) => [span.fromMs, span.toMs]).filter((ms) => ms > fromMs && ms < toMs);
    const cuts = [fromMs, ...edges.sort((a, b) => a - b), toMs];
    const pieces = cuts.slice(1).map((cutMs, i) => [cuts[i], cutMs]);
    return pieces.filter(isNotable).map((piece): RunEvent => {
      const frame = own.findLast((span) => span.fromMs <= piece[0] && span.toMs >= piece[1])?.frame;
      if (frame === undefined) return unnamed(piece);
      const line = lineOf('gap', frames.names.nameOf(frames.name[frame]), piece[0], piece[1]);
      return { line, parent: scopes.get(frame) ?? scopes.get(frames.parent[frame]) ?? null, details: [] };
    });
  });
}
