import { type CallTable, Kind } from '../../core/call-table.js';
import { leastWhole } from '../../stats/bisect.js';
import { endOf, startOf } from '../rows/timestamps.js';

const LOOK_AHEAD = 32;
/** Branches that start this near to each other were started together. */
const TOGETHER_MS = 50;

/**
 * Some frameworks put a sub-agent's span beside the tool that waits for it, not inside. An agent that lies within a
 * tool's time and fills most of it is given that tool as its parent.
 */
export function findDelegations(rows: CallTable, spans: Int32Array, parentOf: Int32Array): void {
  const { kind, latencyMs } = rows;
  const isTimed = (row: number): boolean => !Number.isNaN(endOf(rows, row));
  const isFree = (agent: number): boolean => parentOf[agent] < 0 || kind[parentOf[agent]] !== Kind.Tool;
  const tools = spans.filter((row) => kind[row] === Kind.Tool && isTimed(row));
  if (tools.length === 0) return;
  const agents = spans.filter((row) => kind[row] === Kind.Agent && isTimed(row) && isFree(row));
  agents.sort((a, b) => startOf(rows, a) - startOf(rows, b));
  const isParallelBranch = (agent: number, tool: number): boolean => {
    const branch = parentOf[tool];
    return branch >= 0 && branch !== parentOf[agent] && startOf(rows, agent) - startOf(rows, branch) < TOGETHER_MS;
  };
  const waitsFor = (tool: number, agent: number): boolean =>
    isFree(agent) &&
    endOf(rows, agent) <= endOf(rows, tool) &&
    latencyMs[agent] < latencyMs[tool] &&
    2 * latencyMs[agent] >= latencyMs[tool] &&
    !isParallelBranch(agent, tool);
  // Of tools in parallel, the shortest has the fewest agents to choose from.
  for (const tool of tools.sort((a, b) => latencyMs[a] - latencyMs[b])) {
    const first = leastWhole(0, agents.length, (at) => startOf(rows, agents[at]) >= startOf(rows, tool));
    let longest = -1;
    for (const agent of agents.subarray(first, first + LOOK_AHEAD)) {
      if (waitsFor(tool, agent) && (longest < 0 || latencyMs[agent] > latencyMs[longest])) longest = agent;
    }
    if (longest >= 0) parentOf[longest] = tool;
  }
}
