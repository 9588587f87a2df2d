import { attemptsNamed, matchDesign } from '../../analysis/match-design.js';
import { ladderOf } from '../../analysis/rungs.js';
import { formatMs } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';
import { type CheckedLadder, laddersOf } from './ladders.js';

export const rungWithoutTimeout = (checked: CheckedFlow): Remark[] => [
  ...laddersOf(checked).flatMap(remarksOn),
  ...inferred(checked),
];

function remarksOn({ step, ladder, lineItemMs, fix }: CheckedLadder): Remark[] {
  const spent = lineItemMs ? `the ${formatMs(lineItemMs)} line item of ${step}` : `any time that ${step} has`;
  return ladder.rungs.flatMap(({ provider, timeoutMs, location, origin }, i): Remark[] => {
    if (timeoutMs !== undefined) return [];
    const fallback = ladder.rungs.at(i + 1);
    return [
      {
        severity: 'error',
        step,
        rung: provider,
        location: location ?? ladder.location,
        message:
          `${provider} has no timeout${origin?.format === 'litellm' ? ' (LiteLLM then waits 10m for each attempt)' : ''}, so a call that hangs there would outlast ${spent}` +
          `${fallback ? ` and never reach ${fallback.provider}` : ''}.`,
        ...fix,
      },
    ];
  });
}

/** Where neither the ledger nor the design records timeouts, a rung whose failures show no ceiling seems to have none. */
function inferred({ flow, measured }: CheckedFlow): Remark[] {
  if (!measured || measured.flowRuns.runs.rows.timeoutMs) return [];
  const { stepNamed } = matchDesign(flow, measured.flowRuns.runs.rows);
  return measured.steps.flatMap(({ name, rungs }) =>
    ladderOf(rungs)
      .filter(({ provider }) => !(stepNamed(name)?.ladder && attemptsNamed(stepNamed(name), provider)))
      .filter(({ fellThrough, hasCeiling, longestMs }) => fellThrough > 0 && !hasCeiling && longestMs > 0)
      .map(({ provider, longestMs }) => ({
        severity: 'warning',
        step: name,
        rung: provider,
        message: `${provider} shows no sign of a timeout, and has kept its fallback waiting for up to ${formatMs(longestMs)}.`,
        fix: 'Give it one (`budget tune` picks it from the data), and log it as timeout_ms.',
      })),
  );
}
