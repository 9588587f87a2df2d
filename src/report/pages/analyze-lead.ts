import { causeFix, causesSummary } from '../../core/causes.js';
import type { Finding, FindingId } from '../../core/finding.js';
import { counted, formatMs, formatShare, toDigits } from '../../core/format.js';
import type { Cause, FlowAnalysis } from '../../core/reports/analyze.js';
import type { RunExample } from '../../core/reports/run-example.js';
import { type Block, facts } from '../page.js';
import { hasManyRuns } from '../wording.js';

/** Slow runs are worth a word in a healthy report if they take this many times as long as the others. */
const NOTABLY_SLOWER = 1.25;

/** The findings that say why a promise is not proven. */
const DOUBTS: readonly FindingId[] = ['unmeasured-runs', 'summed-runs', 'too-few-runs'];

/** The rest of a flow's first screen: why it is slow or fails its gate, and what to change. */
export function leadOf(flow: FlowAnalysis, findings: readonly Finding[]): Block[] {
  const errors = findings.filter(({ severity }) => severity === 'error');
  const miss = errors.find(({ id }) => id === 'over-budget' || id === 'regression');
  const { label, text, cause } = accountOf(flow);
  if (errors.length > 0) {
    // A fix that has been replayed comes before one in words.
    const replayed = miss && [miss, ...errors].find(({ changes }) => changes?.length);
    const { fix } = replayed ?? miss ?? errors[0];
    // Slowness is beside the point while the gate fails for another reason.
    const why = miss ? text : errors[0].message;
    return [
      facts([
        ['Why', why],
        ['Change', fix],
      ]),
    ];
  }
  const doubt = flow.verdict === 'unproven' ? findings.find(({ id }) => DOUBTS.includes(id)) : undefined;
  const hasNoPromise = flow.budgetMs === null && flow.baseline === null;
  return [
    facts([
      ['Why', doubt?.message ?? null],
      [label, hasNoPromise || cause ? text : null],
      ['Try', hasNoPromise && cause ? causeFix(cause) : null],
      ['Next', hasNoPromise && !cause && text ? '`budget show` draws the slowest run, call by call.' : null],
    ]),
  ];
}

/** What makes the flow slow: what changed since the baseline, what sets the slow runs apart, or where all time goes. */
function accountOf(flow: FlowAnalysis): { label: string; text: string | null; cause?: Cause } {
  const { baseline, slowRuns, runs, promises } = flow;
  if (baseline?.causes.length) {
    return { label: 'Why', text: causesSummary(baseline.causes, 'baseline'), cause: baseline.causes[0] };
  }
  // Where even ordinary runs miss the budget, what sets the slow ones apart is beside the point.
  const areMostLate = promises.latency !== null && 2 * promises.latency.over >= promises.latency.runs;
  const standOut =
    slowRuns !== null &&
    hasManyRuns(flow) &&
    (flow.verdict === 'over' || slowRuns.latencyMs >= NOTABLY_SLOWER * slowRuns.others.latencyMs);
  if (standOut && !areMostLate && flow.steps.length > 0) {
    return { label: 'Slow runs', text: causesSummary(slowRuns.causes, 'slow runs'), cause: slowRuns.causes[0] };
  }
  const usual =
    areMostLate && (runs?.count ?? 0) > 1
      ? `Even the median run takes ${formatMs(runs?.latencyMs?.p50 ?? null)}. `
      : '';
  return { label: 'Time', text: `${usual}${largestPartText(flow) ?? ''}`.trim() };
}

function largestPartText({ steps, timeMs, models, runs, slowestRuns }: FlowAnalysis): string | null {
  const [largest] = steps.toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0));
  if (!largest?.timeShare || !timeMs || !runs) return null;
  const idleShare = timeMs.overhead / (timeMs.overhead + timeMs.model + timeMs.tool + timeMs.queue);
  if (idleShare > largest.timeShare) return `${formatShare(idleShare)} of the time passes with no call running.`;
  const calls = counted(toDigits(largest.calls / (runs.inTime + runs.late + runs.failed), 2), 'call');
  const each =
    runs.count > 1
      ? `${calls} a run, with a median of ${formatMs(largest.latencyMs?.p50 ?? null)}`
      : `${calls}, the longest of which took ${formatMs(longestMsOf(largest.name, slowestRuns[0]))}`;
  const model = models.length === 1 ? models[0] : models.find(({ name }) => name === largest.name);
  const writing =
    largest.kind === 'model' && model?.outputShare
      ? ` Writing output is ${formatShare(model.outputShare)} of the model's time.`
      : '';
  return `${formatShare(largest.timeShare)} of the time goes to ${largest.name}: ${each}.${writing}`;
}

function longestMsOf(step: string, { attempts }: RunExample): number | null {
  const lengthsMs = attempts.filter((attempt) => attempt.step === step).map(({ startMs, endMs }) => endMs - startMs);
  return lengthsMs.length > 0 ? Math.max(...lengthsMs) : null;
}
