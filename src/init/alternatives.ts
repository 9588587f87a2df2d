import type { FlowRuns } from '../analysis/flows.js';
import { type DesignNode, type Group, ONCE, stepsOf } from '../core/design.js';
import { isInSample } from '../stats/sampling.js';

/** Two nodes are rivals if they share under a fifth of the runs that chance would have them share, and those are a few. */
const [RIVAL_SHARE, FEWEST_EXPECTED] = [0.2, 2];
const MOST_RUNS = 5000;
const MOST_NODES = 100;

/** A design has no "either", so branches of which a run takes one are a parallel group. */
interface Alternatives extends Group {
  isEither: true;
}

/** Puts nodes that seldom share a run side by side, so that a run takes the longest of them and not their sum. */
export function withAlternatives(nodes: readonly DesignNode[], flowRuns: FlowRuns): DesignNode[] {
  if (nodes.length > MOST_NODES) return [...nodes];
  const areRivals = rivalry(nodes, flowRuns);
  const left = new Set(nodes.keys());
  return nodes.flatMap((node, first): DesignNode[] => {
    if (!left.delete(first)) return [];
    const members = [first];
    for (const member of members)
      for (const other of left) if (areRivals(member, other) && left.delete(other)) members.push(other);
    if (members.length === 1) return [node];
    const lanes: number[][] = [];
    for (const member of members.sort((a, b) => a - b)) {
      const lane = lanes.find((others) => !others.some((other) => areRivals(member, other)));
      if (lane) lane.push(member);
      else lanes.push([member]);
    }
    const children = lanes.map(
      (lane): DesignNode =>
        lane.length === 1 ? nodes[lane[0]] : { type: 'sequence', times: ONCE, children: lane.map((i) => nodes[i]) },
    );
    const group: Alternatives = { type: 'parallel', times: ONCE, children, isEither: true };
    return [group];
  });
}

function rivalry(nodes: readonly DesignNode[], { runs, counted }: FlowRuns): (a: number, b: number) => boolean {
  const { firstCall, calls, rows } = runs;
  const stride = Math.ceil(counted.length / MOST_RUNS);
  const sample = counted.filter((_, i) => isInSample(i, 1 / stride));
  const stepsInRun = Array.from(
    sample,
    (run) =>
      new Set(
        Array.from(calls.step.subarray(firstCall[run], firstCall[run + 1]), (code) => rows.step.names.nameOf(code)),
      ),
  );
  const reached = nodes.map((node) => {
    const steps = stepsOf([node]);
    return new Set(stepsInRun.filter((names) => steps.some(({ name }) => names.has(name))));
  });
  return (a, b) => {
    const expected = (reached[a].size * reached[b].size) / sample.length;
    const shared = [...reached[a]].filter((run) => reached[b].has(run)).length;
    return expected >= FEWEST_EXPECTED && shared < RIVAL_SHARE * expected;
  };
}
