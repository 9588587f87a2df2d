import { writeDuration } from '../../core/duration.js';
import { formatShare } from '../../core/format.js';
import type { LadderVersion, RungAdvice } from '../../core/reports/tune.js';
import { inQuotes } from '../changes/change.js';

/** The `ladders` section of a design file, with a ladder for each version. */
export function ladderYaml(name: string, versions: Record<'hurried' | 'patient', LadderVersion>): string {
  const lines = Object.entries(versions).flatMap(([mode, { rungs }]) => {
    // Where nothing has a price, the ledger does not show which rungs are the free ones.
    const isPriced = rungs.some(({ costUsd }) => costUsd);
    return [
      `  ${scalar(`${name}-${mode}`)}:`,
      `    mode: ${mode}`,
      '    rungs:',
      ...rungs.flatMap((rung) => rungLines(rung, isPriced)),
    ];
  });
  return ['ladders:', ...lines, ''].join('\n');
}

function rungLines(rung: RungAdvice, isPriced: boolean): string[] {
  const { provider, timeoutMs, retries, backoffMs, hitRate, costUsd, answers, answersCutOff } = rung;
  const keys = [
    `provider: ${scalar(provider)}`,
    `timeout: ${writeDuration(timeoutMs)}`,
    retries > 0 && `retries: ${retries}`,
    retries > 0 && backoffMs > 0 && `backoff: ${writeDuration(backoffMs)}`,
    hitRate !== null && hitRate < 1 && `hitRate: ${Number(hitRate.toFixed(3))}`,
    isPriced && costUsd !== null && `cost: ${Number(costUsd.toPrecision(3))}`,
  ];
  return [
    ...(answersCutOff > 0 ? [`      # cuts off ${formatShare(answersCutOff / answers)} of its good answers`] : []),
    `      - { ${keys.filter(Boolean).join(', ')} }`,
  ];
}

/** The yaml package takes longer to load than a search takes, and a name in double quotes is always safe. */
function scalar(name: string): string {
  return /^[a-z][\w./-]*$/i.test(name) && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(name) ? name : inQuotes(name);
}
