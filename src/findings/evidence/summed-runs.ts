import { counted } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';

export function summedRuns({ checks }: CheckedFlow): Remark[] {
  const check = checks.find(({ verdict, evidence }) => verdict === 'unproven' && evidence?.summed);
  if (!check?.evidence) return [];
  const message = `The latency of ${counted(check.evidence.summed, 'run')} is only their calls added up, which misses the gaps between calls.`;
  const again = check.source === 'histograms' ? ', and export again' : '';
  const fix = `Log a start on each call, or a row of kind "run" for the whole${again}.`;
  return [{ severity: 'warning', check, message, fix }];
}
