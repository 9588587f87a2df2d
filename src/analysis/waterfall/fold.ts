import { groupBy, sumOf } from '../../core/lists.js';
import type { RunLine } from '../../core/reports/run-example.js';
import { lineOf, NOTABLE_SHARE, type RunEvent } from './events.js';

/** A run of up to this many lines is shown whole. */
const FEW_LINES = 24;
const MOST_LINES = 36;
/** Of the scopes around a line, this many of the nearest are shown. */
const MOST_PARENTS = 3;
/** In a longer run, a call that is neither long nor failed stands out only with this share of the run. */
const LARGE_SHARE = 0.08;
/** A scope that is one call of its own name for this share of its time says no more than that call. */
const SAME_SHARE = 0.9;

/** A run as lines in order of start, scope by scope. Stretches of ordinary calls fold into one line. */
export function foldEvents(events: RunEvent[], runMs: number): RunLine[] {
  countCalls(events);
  const shown = chooseShown(events, runMs);
  // A scope comes before what it holds, so its own place is settled by then.
  const placeOf = new Map<RunEvent | null, RunEvent | null>([[null, null]]);
  const around = ({ parent }: RunEvent): RunEvent | null => placeOf.get(parent) ?? null;
  for (const event of events)
    if (event.line.type === 'scope') placeOf.set(event, shown.has(event) ? event : around(event));
  const inside = groupBy(
    events.filter((event) => shown.has(event) || event.line.type === 'call'),
    around,
  );
  const linesIn = (scope: RunEvent | null, depth: number): RunLine[] => {
    const own = (inside.get(scope) ?? []).sort(
      (a, b) => a.line.startMs - b.line.startMs || a.line.endMs - b.line.endMs,
    );
    return stretchesOf(own, shown).flatMap((stretch) => {
      if (stretch.length > 1) return [{ ...foldOf(stretch.map(({ line }) => line)), depth }];
      const [event] = stretch;
      const details = shown.has(event) ? event.details.map((line) => ({ ...line, depth: depth + 1 })) : [];
      return [{ ...event.line, depth }, ...details, ...linesIn(event, depth + 1)];
    });
  };
  return linesIn(null, 0);
}

/** Gives each scope the calls and tokens inside it. It is on the critical path if anything in it is. */
function countCalls(events: RunEvent[]): void {
  for (const { line } of events) if (line.type === 'scope') line.onCriticalPath = false;
  for (const { line, parent } of events.toReversed()) if (parent) addInto(parent.line, line);
}

function addInto(whole: RunLine, part: RunLine): void {
  whole.calls += part.calls;
  whole.onCriticalPath ||= part.onCriticalPath;
  if (part.inputTokens !== null) whole.inputTokens = (whole.inputTokens ?? 0) + part.inputTokens;
  if (part.outputTokens !== null) whole.outputTokens = (whole.outputTokens ?? 0) + part.outputTokens;
}

/** The events that get a line of their own: the longest call always, and then the longest of those that stand out. */
function chooseShown(events: RunEvent[], runMs: number): Set<RunEvent> {
  const doubles = new Set(events.filter(fillsScopeOfItsName).map(({ parent }) => parent));
  const candidates = events.filter((event) => !doubles.has(event));
  if (sumOf(candidates, ({ details }) => 1 + details.length) <= FEW_LINES) return new Set(candidates);
  const byLength = candidates.toSorted((a, b) => b.line.latencyMs - a.line.latencyMs);
  const longest = byLength.filter(({ line }) => line.type === 'call').slice(0, 1);
  const shown = new Set<RunEvent>();
  let lines = 1;
  for (const event of [...longest, ...byLength.filter((other) => standsOut(other, runMs))]) {
    const added = withParents(event).filter((other) => !shown.has(other) && !doubles.has(other));
    // Each line may split a stretch of ordinary calls in two.
    const cost = sumOf(added, ({ details }) => 2 + details.length);
    if (lines + cost > MOST_LINES) continue;
    lines += cost;
    for (const other of added) shown.add(other);
  }
  return shown;
}

function fillsScopeOfItsName({ line, parent }: RunEvent): boolean {
  if (line.type !== 'call' || parent?.line.calls !== 1) return false;
  return parent.line.name === line.name && line.latencyMs >= SAME_SHARE * parent.line.latencyMs;
}

function standsOut({ line, details }: RunEvent, runMs: number): boolean {
  if (line.type === 'call') {
    const hasFailed = line.status === 'error' || line.status === 'timeout';
    return line.isLong || hasFailed || line.latencyMs >= (details.length > 0 ? NOTABLE_SHARE : LARGE_SHARE) * runMs;
  }
  return line.type !== 'scope' || line.latencyMs >= LARGE_SHARE * runMs;
}

function withParents(event: RunEvent): RunEvent[] {
  const chain = [event];
  for (let { parent } = event; parent && chain.length <= MOST_PARENTS; parent = parent.parent) chain.push(parent);
  return chain;
}

/** Each shown event alone, and the others in stretches between them. */
function stretchesOf(events: RunEvent[], shown: Set<RunEvent>): RunEvent[][] {
  const stretches: RunEvent[][] = [];
  for (const [i, event] of events.entries()) {
    if (i === 0 || shown.has(event) || shown.has(events[i - 1])) stretches.push([]);
    stretches[stretches.length - 1].push(event);
  }
  return stretches;
}

/** A fold goes by the step that takes most of its time. */
function foldOf(calls: RunLine[]): RunLine {
  const steps = Array.from(
    groupBy(calls, ({ name }) => name),
    ([name, own]) => ({ name, ms: sumOf(own, ({ latencyMs }) => latencyMs) }),
  );
  const main = steps.reduce((a, b) => (b.ms > a.ms ? b : a));
  const endMs = calls.reduce((latest, call) => Math.max(latest, call.endMs), 0);
  const fold = lineOf('fold', steps.length > 1 ? `mostly ${main.name}` : main.name, calls[0].startMs, endMs);
  fold.onCriticalPath = false;
  fold.kind = calls.every(({ kind }) => kind === calls[0].kind) ? calls[0].kind : null;
  for (const call of calls) addInto(fold, call);
  return fold;
}
