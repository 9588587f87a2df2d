import type { Flow, Step } from '../../core/design.js';
import { counted, formatCount, formatMs, formatShare, quote } from '../../core/format.js';
import type { BucketPromise } from '../../core/reports/fleet.js';
import { AGENT_LABEL } from '../../fleet/conventions.js';
import type { Measured } from '../../fleet/measure.js';
import type { Draft } from '../rule.js';

/** A metric that a flow's promise is held against. */
export interface MetricFigures extends Measured {
  flow: Flow;
}

/** A flow's promises, and what was found to measure them. */
export interface FlowFigures {
  flow: Flow;
  flowLabel: string;
  /** What there is of the run metric and of the first-token metric, in all flows. */
  judged: Measured[];
  /** The line items fixed by hand, each held against its step's histogram. */
  lineItems: { step: Step; held: BucketPromise | null }[];
  /** The steps that the histograms name. */
  steps: string[];
}

/** The promise and the line of the design that a finding on this metric is about. */
export function aboutPromise({ metric, flow }: MetricFigures): Pick<Draft, 'promise' | 'location'> {
  return metric.role === 'run'
    ? { location: flow.locations.budget }
    : { promise: 'ttft', location: flow.locations.ttft };
}

/** Says that a finding is about one agent's runs, and how to choose among agents. */
export function aboutAgent(draft: Draft, agent: string | null): Draft {
  if (agent === null) return draft;
  return {
    ...draft,
    message: `${agent ? `Agent ${quote(agent)}` : 'Without an agent name'}: ${draft.message}`,
    fix: `${draft.fix} Agents nest, so each is judged; choose the one that users wait for with --match ${AGENT_LABEL}=NAME.`,
  };
}

/** `At least 100 of 1,000 runs (10%) took longer than 8s`. */
export function overText({ over, overAtMost, runs, limitMs, successfulOnly }: BucketPromise, noun: string): string {
  const all = counted(runs, successfulOnly ? `successful ${noun}` : noun);
  return `${over < overAtMost ? 'At least ' : ''}${formatCount(over)} of ${all} (${formatShare(over / runs)}) took longer than ${formatMs(limitMs)}`;
}
