import type { DesignNode, Step } from '../core/design.js';

/** What `measure` adds up to along the longest path. A loop counts at its p95 length. */
export function longestPath(nodes: readonly DesignNode[], measure: (step: Step) => number): number {
  let total = 0;
  for (const node of nodes) total += node.times.p95 * longestTurn(node, measure);
  return total;
}

/** The same for one turn of a step or group. */
export function longestTurn(node: DesignNode, measure: (step: Step) => number): number {
  if (node.type === 'step') return measure(node);
  if (node.type === 'sequence') return longestPath(node.children, measure);
  let longest = 0;
  for (const branch of node.children) longest = Math.max(longest, branch.times.p95 * longestTurn(branch, measure));
  return longest;
}

/** What `measure` adds up to over every call, parallel ones included. */
export function overAllCalls(
  nodes: readonly DesignNode[],
  measure: (step: Step) => number,
  turnsOf = (node: DesignNode): number => node.times.p95,
): number {
  let total = 0;
  for (const node of nodes) {
    total += turnsOf(node) * (node.type === 'step' ? measure(node) : overAllCalls(node.children, measure, turnsOf));
  }
  return total;
}
