import type { Finding } from '../core/finding.js';
import type { Report } from '../core/reports/report.js';

/** One thing that a report checked, with the findings against it. */
export interface PromiseCase {
  flow: string;
  name: string;
  measuredMs?: number | null;
  findings: Finding[];
}

/** A case whose name stays the same from run to run, so that a CI server can show its history. */
interface Promised extends Omit<PromiseCase, 'findings'> {
  covers(finding: Finding): boolean;
}

const ABOUT_THE_RUN =
  /^(over-budget|infeasible-chain|tight-chain|too-few-runs|summed-runs|late-cancels|failed-runs|no-data|coarse-buckets|error-budget-burn)$/;

/** A case for each promise, and one for each other kind of finding, so that no finding goes unreported. */
export function promiseCases(report: Report): PromiseCase[] {
  const promised = promisesOf(report);
  const cases = new Map<string, PromiseCase>(
    promised.map((promise) => [`${promise.flow}\0${promise.name}`, { ...promise, findings: [] }]),
  );
  for (const finding of report.findings) {
    const { flow, name } = promised.find((promise) => promise.flow === finding.flow && promise.covers(finding)) ?? {
      flow: finding.flow ?? 'all',
      name: [finding.id, finding.step, finding.rung].filter(Boolean).join(' '),
    };
    const key = `${flow}\0${name}`;
    cases.set(key, { flow, name, ...cases.get(key), findings: [...(cases.get(key)?.findings ?? []), finding] });
  }
  return cases.size > 0 ? [...cases.values()] : [{ flow: 'all', name: report.command, findings: [] }];
}

function promisesOf(report: Report): Promised[] {
  const latency = (flow: string, percentile: number, measuredMs?: number | null): Promised => ({
    flow,
    name: `p${percentile} latency`,
    measuredMs,
    covers: ({ id, step, promise }) => !step && !promise && ABOUT_THE_RUN.test(id),
  });
  const other = (flow: string, promise: 'ttft' | 'cost', measuredMs?: number | null): Promised => ({
    flow,
    name: { ttft: 'time to first token', cost: 'cost per run' }[promise],
    measuredMs,
    covers: (finding) => finding.promise === promise || finding.id === `${promise}-over-budget`,
  });
  const lineItem = (flow: string, step: string, measuredMs?: number): Promised => ({
    flow,
    name: `line item ${step}`,
    measuredMs,
    covers: (finding) => finding.step === step,
  });
  switch (report.command) {
    case 'analyze':
      return report.flows.flatMap(({ name, budgetMs, percentile, promises, baseline, steps }) => [
        ...(budgetMs === null ? [] : [latency(name, percentile, promises.latency?.measuredMs)]),
        ...(promises.ttft ? [other(name, 'ttft', promises.ttft.measuredMs)] : []),
        ...(promises.cost ? [other(name, 'cost')] : []),
        ...(baseline
          ? [{ flow: name, name: 'no slower than the baseline', covers: ({ id }: Finding) => id === 'regression' }]
          : []),
        ...steps
          .filter(({ lineItemMs }) => lineItemMs !== null)
          .map((step) => lineItem(name, step.name, step.latencyMs?.p95)),
      ]);
    case 'plan':
      return report.flows.flatMap(({ name, budgetMs, percentile, neededMs, promises }) => [
        ...(budgetMs === null ? [] : [latency(name, percentile, neededMs)]),
        ...(promises.ttft ? [other(name, 'ttft', promises.ttft.expected)] : []),
        ...(promises.cost ? [other(name, 'cost')] : []),
      ]);
    case 'tune':
      return report.flows
        .filter(({ budgetMs }) => budgetMs !== null)
        .map(({ name, percentile, before, after }) => latency(name, percentile, (after ?? before).percentileMs));
    case 'fleet':
      return report.metrics.flatMap(({ flow, role, budgetMs, percentile, promise }) => {
        if (budgetMs === null) return [];
        return [
          role === 'first-token'
            ? other(flow, 'ttft', promise?.measuredMs)
            : latency(flow, percentile, promise?.measuredMs),
        ];
      });
  }
}
