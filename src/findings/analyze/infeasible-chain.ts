import { counted, formatMs, formatMsBeside } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const infeasibleChain: Rule<AnalyzeFigures> = {
  id: 'infeasible-chain',
  check({ flow, promises: { latency }, chain, chainAtMediansMs }): Draft[] {
    if (!latency || !chain || chainAtMediansMs === null || chainAtMediansMs <= latency.limitMs) return [];
    const depth = Math.max(
      1,
      flow.percentile <= 50 ? chain.depth.p50 : flow.percentile > 95 ? chain.depth.p99 : chain.depth.p95,
    );
    const fitting = Math.floor((latency.limitMs * depth) / chainAtMediansMs + 1e-9);
    const promise = `promise ${formatMs(latency.measuredMs)}`;
    return [
      {
        severity: 'error',
        location: flow.locations.budget,
        message:
          `Even with every call at its median, ${counted(depth, 'call')} in a row would take ` +
          `${formatMsBeside(chainAtMediansMs, latency.limitMs)}. No timeout can fit that into ${formatMs(latency.limitMs)}.`,
        fix:
          fitting === 0
            ? `Not even one call fits, at any parallel width: use faster steps, or ${promise}.`
            : `Make at most ${counted(fitting, 'call')} in a row, run them ${Math.ceil(depth / fitting)} at a time, or ${promise}.`,
      },
    ];
  },
};
