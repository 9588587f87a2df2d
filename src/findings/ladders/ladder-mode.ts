import { SECOND_MS } from '../../core/duration.js';
import { formatMs, listed } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';
import { type CheckedLadder, laddersOf } from './ladders.js';

export const ladderMode = (checked: CheckedFlow): Remark[] => laddersOf(checked).flatMap(remarksOn);

function remarksOn({ step, ladder }: CheckedLadder): Remark[] {
  if (ladder.mode !== 'hurried') return [];
  const free = ladder.rungs.filter(({ costUsd }) => costUsd === 0);
  const remarks: Remark[] = [];
  if (free.length > 1) {
    remarks.push({
      severity: 'warning',
      step,
      location: ladder.location,
      message: `A hurried ladder tries one free rung at most, and this one tries ${listed(free.map(({ provider }) => provider))}.`,
      fix: 'Keep the free rung that answers most often, and move the others to a patient ladder for batch work.',
    });
  }
  for (const { provider, timeoutMs = 0, p95Ms = 0, location } of free) {
    if (timeoutMs < SECOND_MS) continue;
    remarks.push({
      severity: 'warning',
      step,
      rung: provider,
      location: location ?? ladder.location,
      message: `A hurried ladder gives its free rung under a second, and ${provider} may take ${formatMs(timeoutMs)}.`,
      fix:
        p95Ms >= SECOND_MS
          ? `Its p95 is ${formatMs(p95Ms)}, so a shorter timeout would lose answers: drop the rung, or call the ladder patient.`
          : 'Cut its timeout as far as it still answers in time, or call the ladder patient.',
    });
  }
  return remarks;
}
