import { type DesignNode, stepsOf } from '../core/design.js';
import { MOST_STEPS } from '../design/limits.js';

/** Of the branches of a parallel group that are alike, this many are kept. */
const ALIKE_BRANCHES = 16;

/**
 * A typical run with more steps than a design may have, made short enough to plan: a stage that comes again becomes a
 * loop, and most of the branches that are alike go. The verdict on such a flow comes from the ledger's own runs.
 */
export function abridged(nodes: DesignNode[]): DesignNode[] {
  return stepsOf(nodes).length > MOST_STEPS ? folded(nodes) : nodes;
}

function shapeOf(node: DesignNode): string {
  return node.type === 'step' ? node.name : `${node.type}(${[...new Set(node.children.map(shapeOf))].sort()})`;
}

function folded(nodes: readonly DesignNode[]): DesignNode[] {
  const firsts = new Map<string, DesignNode>();
  for (const node of nodes) {
    const first = firsts.get(shapeOf(node));
    if (first) first.times = { p50: first.times.p50 + node.times.p50, p95: first.times.p95 + node.times.p95 };
    else firsts.set(shapeOf(node), thinned(node));
  }
  return [...firsts.values()];
}

function thinned(node: DesignNode): DesignNode {
  if (node.type === 'step') return { ...node };
  if (node.type === 'sequence') return { ...node, children: folded(node.children) };
  const seen = new Map<string, number>();
  const isKept = (branch: DesignNode): boolean => {
    const count = (seen.get(shapeOf(branch)) ?? 0) + 1;
    seen.set(shapeOf(branch), count);
    return count <= ALIKE_BRANCHES;
  };
  return { ...node, children: node.children.filter(isKept).map(thinned) };
}
