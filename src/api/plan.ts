import { bareFlow, type Design, type Flow, hasPromise, type Step } from '../core/design.js';
import { InputError } from '../core/input-error.js';
import { REPORT_VERSION } from '../core/reports/common.js';
import type { PlanReport } from '../core/reports/plan.js';
import { type ChainOptions, chainOf } from '../design/chain.js';
import { checkCalls } from '../design/limits.js';
import { loadDesign } from '../design/load-design.js';
import { judge } from '../findings/judge.js';
import { checkPlan, provenPlan } from '../plan/check-plan.js';
import { modelFlow } from '../plan/model/flow-model.js';
import { planFlow } from '../plan/plan-flow.js';
import {
  checkPromises,
  type DesignOptions,
  type LedgerOptions,
  type Ledgers,
  ledgerList,
  type PromiseOptions,
  withPromises,
} from './options.js';
import { measureFlows } from './plan-ledger.js';

export interface PlanOptions extends DesignOptions, ChainOptions, PromiseOptions, LedgerOptions {
  /** Ledgers to take the latencies of steps from. */
  ledger?: Ledgers;
  /** This guards a pipeline, so checking nothing is an error rather than a warning. */
  gate?: boolean;
}

/** Divides the budget of a design, predicts its runs and checks its ladders. */
export async function plan(options: PlanOptions = {}): Promise<PlanReport> {
  checkPromises(options);
  const chain = chainOf(options);
  const ledgers = ledgerList(options.ledger);
  const design = await loadDesign(options.design, { takesGateway: !chain && ledgers.length === 0 });
  const designed = chain ? [flowOfChain(chain, design, options)] : (design?.flows ?? []);
  const runs = ledgers.length > 0 ? await (await import('./load-runs.js')).loadRuns(ledgers, options, design) : null;
  const promised = (flow: Flow): Flow => withPromises(flow, options);
  const flows = runs
    ? measureFlows(runs, designed, chain !== null, promised)
    : designed.map((flow) => ({ flow: promised(flow), measurements: null }));
  if (runs && flows.some(({ flow }) => flow.steps.length === 0 && hasPromise(flow)))
    (await import('./load-flows.js')).requireRuns(runs, 'a promise for a run');
  if (flows.length === 0) throw nothingToPlan(design);
  const planned = flows.map(({ flow, measurements }) => {
    const model = modelFlow(flow, measurements);
    const figures = planFlow(model, measurements);
    const checks = checkPlan(model.flow, figures, measurements, options.gate ?? false);
    return { flow: model.flow, checks, needsPromise: true, plan: figures };
  });
  return {
    version: REPORT_VERSION,
    command: 'plan',
    design: design?.file ?? null,
    ...(runs && { input: runs.rows.input }),
    flows: planned.map(({ plan: figures, checks }) => provenPlan(figures, checks)),
    ...judge(planned, { settings: design?.rules, isGate: options.gate }),
  };
}

/** Steps given directly beat the file's. A lone flow in the file still lends its promises. */
function flowOfChain(steps: Step[], design: Design | null, { design: named }: DesignOptions): Flow {
  if (typeof named === 'string' && design && design.flows.length > 1) {
    const fix = 'Leave out the file, or the flags for calls and ladders.';
    throw new InputError('flags describe one chain, and this design has several flows', fix, { file: named });
  }
  const flow = { ...(design?.flows.length === 1 ? design.flows[0] : bareFlow('all')), steps };
  checkCalls(flow);
  return flow;
}

function nothingToPlan(design: Design | null): InputError {
  return design?.file
    ? new InputError('the design has no flows', 'Describe one under `flows:`.', { file: design.file })
    : new InputError(
        'there is nothing to plan: no design file, and no calls given',
        'Try `budget plan --budget 5s --tool-calls 6 --tool-p95 700ms`, or write a design with `budget init`.',
      );
}
