import { type Check, checkName } from '../checks/check.js';
import type { Finding, FindingId, RuleSettings } from '../core/finding.js';
import { quote } from '../core/format.js';
import type { BaseReport, CheckResult } from '../core/reports/common.js';
import { AGENT_LABEL } from '../fleet/conventions.js';
import type { CheckedFlow, CheckedInput, Remark } from './rule.js';
import { FLOW_RULES, INPUT_RULES } from './rules.js';

interface Judging extends CheckedInput {
  /** The design file's `rules`. */
  settings?: RuleSettings;
  /** The command guards a pipeline, so checking nothing is an error. */
  isGate?: boolean;
}

type Judgement = Pick<BaseReport, 'checks' | 'findings'>;

/** A remark with its id, and with the severity that the design file sets. */
interface Ruling extends Remark {
  id: FindingId;
}

/** Fixes are replayed for this many flows, so that a ledger of thousands stays quick. `tune` has those of the others. */
const MOST_REPLAYED_FLOWS = 20;

/** Applies every rule to the checks of a command, and gives the part of its report that all commands share. */
export function judge(flows: readonly CheckedFlow[], judging: Judging): Judgement {
  const rulings = flows.map((checked) => rulingsOf(FLOW_RULES, checked, judging));
  return judgementOf(flows, rulings, judging);
}

/** As `judge`, and replays the fixes of errors. The forecaster is loaded only if there is one to replay. */
export async function judgeWithFixes(flows: readonly CheckedFlow[], judging: Judging): Promise<Judgement> {
  const rulings = flows.map((checked) => rulingsOf(FLOW_RULES, checked, judging));
  const allRuns = flows.flatMap(({ replayable }) => replayable ?? []);
  const toReplay = flows.flatMap(({ replayable }, i) => {
    const errors = rulings[i].filter(({ severity, replay }) => severity === 'error' && replay);
    return replayable && errors.length > 0 ? [{ replayable, errors }] : [];
  });
  if (toReplay.length > 0) {
    const fixerFor = (await import('../tune/fixes.js')).fixersOf(allRuns);
    for (const { replayable, errors } of toReplay.slice(0, MOST_REPLAYED_FLOWS)) {
      const fixer = fixerFor(replayable);
      for (const error of errors) Object.assign(error, error.replay?.(fixer));
    }
  }
  return judgementOf(flows, rulings, judging);
}

function rulingsOf<Input>(
  rules: Record<string, (input: Input, isGate: boolean) => Remark[]>,
  input: Input,
  { settings = {}, isGate = false }: Judging,
): Ruling[] {
  return (Object.keys(rules) as FindingId[]).flatMap((id) => {
    const setting = settings[id];
    if (setting === 'off') return [];
    return rules[id](input, isGate).map((remark) => ({ ...remark, id, severity: setting ?? remark.severity }));
  });
}

function judgementOf(flows: readonly CheckedFlow[], rulings: Ruling[][], judging: Judging): Judgement {
  const found = [
    ...flows.flatMap((checked, i) => rulings[i].map((ruling) => findingOf(ruling, checked))),
    ...rulingsOf<CheckedInput>(INPUT_RULES, judging, judging).map((ruling) => findingOf(ruling)),
  ];
  // A step that stands twice in a flow would say the same thing twice.
  const distinct = new Map(found.map((finding) => [JSON.stringify(finding), finding]));
  const findings = [...distinct.values()].sort(
    (a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'),
  );
  return { checks: flows.flatMap(resultsOf), findings };
}

const isReported = ({ limit, promise }: Check): boolean => limit !== null || promise === 'baseline';

function resultsOf({ flow, checks }: CheckedFlow): CheckResult[] {
  return checks.filter(isReported).map((check) => {
    const { promise, step, limit, measured, verdict } = check;
    return { flow: flow.name, name: checkName(check, flow), promise, step, limit, measured, verdict };
  });
}

function findingOf(remark: Ruling, checked?: CheckedFlow): Finding {
  const { id, changes, forecast, check, severity, step = check?.step, rung, location = check?.location } = remark;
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
