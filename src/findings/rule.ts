import type { Finding, FindingId, RuleSettings } from '../core/finding.js';
import type { Location } from '../core/input-error.js';

/** What a rule says. `judge` adds the id and the flow. */
export type Draft = Omit<Finding, 'id' | 'flow' | 'file' | 'line'> & { location?: Location };

export interface Rule<Figures> {
  id: FindingId;
  check(figures: Figures): Draft[];
}

export function judge<Figures>(rules: readonly Rule<Figures>[], figures: Figures, flow: string | null): Finding[] {
  return rules.flatMap((rule) =>
    rule
      .check(figures)
      .map(({ severity, location, ...rest }) => ({ id: rule.id, severity, flow, ...location, ...rest })),
  );
}

/** Applies the design file's `rules`, and puts errors first. */
export function settle(findings: readonly Finding[], settings: RuleSettings): Finding[] {
  return findings
    .flatMap((finding) => {
      const severity = settings[finding.id] ?? finding.severity;
      return severity === 'off' ? [] : [{ ...finding, severity }];
    })
    .sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
}
