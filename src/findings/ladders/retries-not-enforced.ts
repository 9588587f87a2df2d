import { type FlowRuns, forCalls } from '../../analysis/flows.js';
import { matchDesign, rungNamed } from '../../analysis/match-design.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { locationOf } from '../../core/call-table.js';
import type { Step } from '../../core/design.js';
import { counted, formatCount } from '../../core/format.js';
import { mostAttempts, rulesOf } from '../../design/ladder-rules.js';
import type { CheckedFlow, Remark } from '../rule.js';

/** What the design allows one provider in one call, and the calls that tried it more often. */
interface Allowance {
  step: string;
  rung?: string;
  attempts: number;
  callsOver: number;
  mostAttempts: number;
  /** Where the call with the most attempts begins. */
  row: number;
}

export function retriesNotEnforced({ measured, recorded = measured }: CheckedFlow): Remark[] {
  if (!recorded || recorded.flowRuns.flow.steps.length === 0) return [];
  const { flowRuns, steps } = recorded;
  const { rows } = flowRuns.runs;
  const { stepNamed } = matchDesign(flowRuns.flow, rows);
  const allowances = new Map(steps.map((step) => [step.code, allowancesOf(step, stepNamed(step.name))]));
  const all = [...allowances.values()].flatMap((byProvider) => [...byProvider.values()]);
  if (all.length > 0) countAttempts(flowRuns, allowances);
  return all
    .filter(({ callsOver }) => callsOver > 0)
    .map(({ step, rung, attempts, callsOver, mostAttempts: most, row }) => ({
      severity: 'error',
      step,
      rung,
      location: locationOf(rows, row),
      message: `The design allows ${counted(attempts, 'attempt')}, and ${counted(callsOver, 'call')} made more, up to ${formatCount(most)}.`,
      fix:
        'Turn off the retries that the client makes by itself (maxRetries, max_retries or num_retries), ' +
        'or state them as `retries` in the design, so that its worst case has them.',
    }));
}

/** By provider code. A design that states neither a timeout nor retries sets no limit on attempts. */
function allowancesOf({ name, rungs }: MeasuredStep, designed: Step | undefined): Map<number, Allowance> {
  if (!designed) return new Map();
  const rules = rulesOf(designed);
  return new Map(
    rungs.flatMap(({ code, provider }): [number, Allowance][] => {
      const rung = designed.ladder ? rungNamed({ ...designed.ladder, rungs: rules.rungs }, provider) : rules.rungs[0];
      if (!rung || (rung.retries ?? rung.timeoutMs ?? rules.walk.retries) === undefined) return [];
      const attempts = mostAttempts({ rungs: [rung], walk: rules.walk });
      return [
        [
          code,
          { step: name, rung: code === 0 ? undefined : provider, attempts, callsOver: 0, mostAttempts: 0, row: 0 },
        ],
      ];
    }),
  );
}

function countAttempts(flowRuns: FlowRuns, allowances: Map<number, Map<number, Allowance>>): void {
  const { calls, rows } = flowRuns.runs;
  forCalls(flowRuns, (from, to) => {
    for (let call = from; call < to; call++) {
      if (calls.firstAttempt[call + 1] - calls.firstAttempt[call] < 2) continue;
      const attemptRows = calls.attemptRows.subarray(calls.firstAttempt[call], calls.firstAttempt[call + 1]);
      const made = new Map<Allowance | undefined, number>();
      for (const row of attemptRows) {
        const allowance = allowances.get(calls.step[call])?.get(rows.provider?.codes[row] ?? 0);
        made.set(allowance, (made.get(allowance) ?? 0) + 1);
      }
      for (const [allowance, attempts] of made) {
        if (!allowance || attempts <= allowance.attempts) continue;
        allowance.callsOver++;
        if (attempts > allowance.mostAttempts)
          Object.assign(allowance, { mostAttempts: attempts, row: attemptRows[0] });
      }
    }
  });
}
