import { type Check, checkName } from '../checks/check.js';
import type { Finding, FindingId, RuleSettings } from '../core/finding.js';
import { quote } from '../core/format.js';
import type { BaseReport, CheckResult } from '../core/reports/common.js';
import { AGENT_LABEL } from '../fleet/conventions.js';
import type { CheckedFlow, CheckedInput, Remark } from './rule.js';
import { FLOW_RULES, INPUT_RULES } from './rules.js';

export interface Judging extends CheckedInput {
  /** The design file's `rules`. */
  settings?: RuleSettings;
  /** The command guards a pipeline, so checking nothing is an error. */
  isGate?: boolean;
}

/** Applies every rule to the checks of a command, and gives the part of its report that all commands share. */
export function judge(flows: readonly CheckedFlow[], judging: Judging): Pick<BaseReport, 'checks' | 'findings'> {
  const { settings = {}, isGate = false } = judging;
  const found = [
    ...flows.flatMap((checked) =>
      Object.entries(FLOW_RULES).flatMap(([id, rule]) =>
        rule(checked, isGate).map((remark) => findingOf(id as FindingId, remark, checked)),
      ),
    ),
    ...Object.entries(INPUT_RULES).flatMap(([id, rule]) =>
      rule(judging).map((remark) => findingOf(id as FindingId, remark)),
    ),
  ];
  // A step that stands twice in a flow would say the same thing twice.
  const distinct = new Map(found.map((finding) => [JSON.stringify(finding), finding]));
  const findings = [...distinct.values()]
    .flatMap((finding) => {
      const severity = settings[finding.id] ?? finding.severity;
      return severity === 'off' ? [] : [{ ...finding, severity }];
    })
    .sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
  return { checks: flows.flatMap(resultsOf), findings };
}

const isReported = ({ limit, promise }: Check): boolean => limit !== null || promise === 'baseline';

function resultsOf({ flow, checks }: CheckedFlow): CheckResult[] {
  return checks.filter(isReported).map((check) => {
    const { promise, step, limit, measured, verdict } = check;
    return { flow: flow.name, name: checkName(check, flow), promise, step, limit, measured, verdict };
  });
}

function findingOf(id: FindingId, remark: Remark, checked?: CheckedFlow): Finding {
  const { changes, forecast, check, severity, step = check?.step, rung, location = check?.location } = remark;
  const promise = check?.promise;
  const owner = check ?? (step === undefined ? undefined : checked?.checks.find((other) => other.step === step));
  return {
    id,
    severity,
    flow: checked?.flow.name ?? null,
    ...location,
    ...(step !== undefined && { step }),
    ...(rung !== undefined && { rung }),
    ...((promise === 'ttft' || promise === 'cost') && { promise }),
    ...(checked && owner && isReported(owner) && { check: checkName(owner, checked.flow) }),
    ...wordsOf(remark),
    ...(changes && { changes }),
    ...(forecast && { forecast }),
  };
}

/** Says which histogram and which agent a remark is about, where there are several. */
function wordsOf({ check, message, fix }: Remark): Pick<Finding, 'message' | 'fix'> {
  const { metric, isOneOfSeveral, agent = null } = check?.histogram ?? {};
  const ofMetric = isOneOfSeveral ? `${metric}: ` : '';
  if (agent === null) return { message: ofMetric + message, fix };
  return {
    message: `${ofMetric}${agent ? `Agent ${quote(agent)}` : 'Without an agent name'}: ${message}`,
    fix: `${fix} Agents nest, so each is judged; choose the one that users wait for with --match ${AGENT_LABEL}=NAME.`,
  };
}
