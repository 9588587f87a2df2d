import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { conventionOf, familyOf, LABELS, underscored } from './conventions.js';
import { type Matcher, parseMatcher } from './matcher.js';

/** Which metrics and series stand for the runs. The same options serve `fleet` and the exported rules. */
export interface SelectionOptions {
  /** The histogram of a run's latency, instead of the one of the GenAI conventions. */
  metric?: string;
  /** Likewise for the time to the first token. */
  ttftMetric?: string;
  /** The unit of a metric that names none: `s`, `ms`, `us` or `ns`. */
  unit?: string;
  /** Label matchers that a series has to meet, like `job="agent"`. */
  match?: readonly string[];
  /** The label matcher of cancelled runs, which are left out; `none` keeps all. */
  cancelled?: string;
  /** The label that holds the name of a flow. `flow` unless said. */
  flowLabel?: string;
}

export interface Selection extends Pick<SelectionOptions, 'metric' | 'ttftMetric' | 'unit'> {
  match: Matcher[];
  cancelled: Matcher | null;
  /** Those of the cancelled runs that are left out even when they were late. */
  excused: Matcher | null;
  flowLabel: string;
}

/** The conventions have no word for a cancellation, so this takes the unmistakable ones. */
const CANCELLED_WORDS = '(user.|context.)?cancell?ed|aborted';
/** These errors say that a run was stopped, but not by whom. */
const ABORT_ERRORS = '.*(cancell?ed|abort)(error|exception)';

const errorLike = (pattern: string): Matcher => ({ label: LABELS.error, operator: '=~', value: `(?i)${pattern}` });

export function selectionOf(options: SelectionOptions): Selection {
  const { metric, ttftMetric, unit, match = [], cancelled, flowLabel = LABELS.flow } = options;
  for (const name of [metric, ttftMetric]) {
    if (name !== undefined && !/^[a-z_:][\w:./-]*$/i.test(name)) {
      const fix = `Give the name alone, and choose among its series with --match 'job="agent"'.`;
      throw new InputError(`${quote(name)} is not the name of a metric`, fix);
    }
  }
  const named = cancelled === undefined || cancelled === 'none' ? null : parseMatcher(cancelled, '--cancelled');
  return {
    metric,
    ttftMetric,
    unit,
    match: match.map((text) => parseMatcher(text, '--match')),
    cancelled: cancelled === undefined ? errorLike(`${CANCELLED_WORDS}|${ABORT_ERRORS}`) : named,
    excused: cancelled === undefined ? errorLike(CANCELLED_WORDS) : named,
    flowLabel: parseLabel(flowLabel, '--flow-label'),
  };
}

export function parseLabel(text: string, flag: string): string {
  if (/^[a-z][\w.-]*$/i.test(text) && text !== 'le') return underscored(text);
  throw new InputError(
    `${flag} ${quote(text)} is not a label to group by`,
    `Name one label, like ${flag} gen_ai_agent_name.`,
  );
}

/** Whether a metric is read: it was asked for, or the conventions know it. */
export function isWanted(name: string, { metric, ttftMetric }: Selection): boolean {
  return (
    conventionOf(name) !== undefined ||
    [metric, ttftMetric].some((asked) => asked && familyOf(asked) === familyOf(name))
  );
}

/** The overflow series has lost the labels that `match` may ask for, and may hold their values. It keeps its target's. */
export function overflowMatchers(match: readonly Matcher[]): Matcher[] {
  const ofTarget = match.filter(({ label }) => /^(job|instance|cluster|namespace|service_name)$/.test(label));
  return [...ofTarget, { label: LABELS.overflow, operator: '=', value: 'true' }];
}
