import { roundMs } from '../../core/duration.js';
import { formatMs, listed } from '../../core/format.js';
import { rungWorstCaseMs } from '../../design/ladder-rules.js';
import type { CheckedFlow, Remark } from '../rule.js';
import { type CheckedLadder, laddersOf } from './ladders.js';

export const rungStarvesFallback = (checked: CheckedFlow): Remark[] => laddersOf(checked).flatMap(remarksOn);

function remarksOn({ step, ladder, rules, lineItemMs, isSized, sizeSeverity, fix }: CheckedLadder): Remark[] {
  if (lineItemMs === null || !isSized) return [];
  const capped: string[] = [];
  let spentMs = 0;
  for (const [i, rung] of rules.rungs.slice(0, -1).entries()) {
    const rungMs = rungWorstCaseMs(rung);
    // A rung without a timeout has a finding of its own.
    if (rungMs === null) continue;
    capped.push(rung.provider);
    spentMs = roundMs(spentMs + rungMs);
    if (spentMs < lineItemMs) continue;
    return [
      {
        severity: sizeSeverity,
        step,
        rung: rung.provider,
        location: rung.location ?? ladder.location,
        message:
          `${listed(capped)} can take ${formatMs(spentMs)} of a ${formatMs(lineItemMs)} line item, ` +
          `which leaves nothing for ${ladder.rungs[i + 1].provider}.`,
        ...fix,
      },
    ];
  }
  return [];
}
