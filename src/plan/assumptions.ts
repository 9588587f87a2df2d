import { type Flow, type Step, stepsOf } from '../core/design.js';
import { counted, formatMs, listed } from '../core/format.js';
import { namesOf } from '../core/lists.js';
import type { AsRecorded } from './measured/as-recorded.js';
import type { Measurements } from './measured/measurements.js';
import { type ModelledStep, modelIn, walksLadder } from './model/call-model.js';
import type { FlowModel } from './model/flow-model.js';

/** With fewer calls than this, a step's slowest 5% are a handful. */
const FEW_CALLS = 60;

/** What a prediction takes for granted, in sentences. */
export function assumptionsOf({ flow, measurements }: FlowModel): string[] {
  if (measurements?.asRecorded) return [recordedAssumption(measurements.asRecorded)];
  const steps = stepsOf(flow.steps);
  const about = (holds: (step: Step) => unknown, say: (names: string) => string): string[] => {
    const names = namesOf(steps.filter(holds));
    return names.length > 0 ? [say(listed(names, 4))] : [];
  };
  return [
    ...(measurements
      ? [
          ...ledgerAssumptions(flow, measurements),
          ...about(
            (step) => !modelIn(step).record && !step.isScope,
            (names) => `The ledger has no ${names}: taken as log-normal by the stated p50 and p95.`,
          ),
        ]
      : ['Calls are taken as log-normal and independent; real ones are often slow together, which --ledger measures.']),
    ...about(
      (step) => (modelIn(step).record?.step.calls ?? FEW_CALLS) < FEW_CALLS,
      (names) => `Fewer than ${FEW_CALLS} calls of ${names} were measured, so the tail may be longer.`,
    ),
    ...about(
      (step) => step.ladder && !walksLadder(modelIn(step)),
      (names) => `The rungs of ${names} lack latencies, so whole calls were drawn and the rungs' timeouts not applied.`,
    ),
    ...about(
      (step) =>
        modelIn(step)
          .rungs.slice(0, -1)
          .some(({ hitRate }) => hitRate === null),
      (names) => `In ${names}, a rung without a hitRate answers whenever it is in time.`,
    ),
    ...about(
      (step) => lacksFirstToken(step, 'firstTokenTimeoutMs'),
      (names) => `No \`ttft\` is known for ${names}, so the first token is taken to beat its timeout.`,
    ),
    ...about(
      (step) => lacksFirstToken(step, 'hedgeMs') && !lacksFirstToken(step, 'firstTokenTimeoutMs'),
      (names) => `No \`ttft\` is known for ${names}, so a hedge starts whenever the whole answer is late.`,
    ),
    ...about(
      (step) => step.writing && !modelIn(step).record && (step as ModelledStep).designed.p95Ms !== undefined,
      (names) => `The stated p95 of ${names} is used, not its tokens.`,
    ),
    ...about(
      outwaitsTheLedger,
      (names) => `Attempts of ${names} that timed out in the ledger use all of the longer timeout.`,
    ),
  ];
}

function recordedAssumption({ runsMs, judgedMs }: AsRecorded): string {
  const judged = judgedMs.length < runsMs.length ? ' The verdict is on those that did not fail, which are slower.' : '';
  const few = runsMs.length < FEW_CALLS ? ' With so few, the tail may be longer.' : '';
  return `Runs go on like the ${counted(runsMs.length, 'run')} in the ledger.${few}${judged}`;
}

function lacksFirstToken(step: Step, limit: 'firstTokenTimeoutMs' | 'hedgeMs'): boolean {
  return step.kind === 'model' && modelIn(step).rungs.some(({ limits, replies }) => limits[limit] && !replies?.streams);
}

function outwaitsTheLedger(step: Step): boolean {
  return modelIn(step).rungs.some(({ limits: { timeoutMs = 0 }, ceilingMs }) => timeoutMs > 1.1 * ceilingMs);
}

function ledgerAssumptions(flow: Flow, measurements: Measurements): string[] {
  const { flowRuns, records, keepsRemainder } = measurements;
  const { counted: measured } = flowRuns;
  if (measured.length === 0) return ['The ledger has no run ids, so its calls are drawn independently.'];
  const used = new Set(stepsOf(flow.steps).map((step) => modelIn(step).record));
  const unused = records.filter((record) => !used.has(record)).map(({ step }) => step.name);
  const drawn = `Calls are drawn from ${counted(measured.length, 'measured run')}, and are slow together as they were there.`;
  if (keepsRemainder)
    return [drawn, ...(unused.length > 0 ? [`Each run keeps its calls of ${listed(unused, 4)}.`] : [])];
  const overheadMs = flow.overheadMs === undefined && measurements.overheadMs;
  return [
    drawn,
    ...(unused.length > 0 ? [`The design leaves out the ledger's ${listed(unused, 4)}.`] : []),
    ...(overheadMs
      ? [`Not counted: the ${formatMs(overheadMs)} a run between calls. Add \`overhead\` to the flow for it.`]
      : []),
  ];
}
