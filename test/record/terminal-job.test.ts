import { spawnSync } from 'node:child_process';
import { isatty } from 'node:tty';
import { expect, test, vi } from 'vitest';
import { TerminalJob } from '../../src/record/terminal-job.js';

vi.mock('node:child_process');
vi.mock('node:tty');

const [BUDGET, SHELL, NPX, PS, COMMAND, HELPER, ORPHAN, OTHER] = Array.from({ length: 8 }, (_, i) => process.pid + i);
/** Makes `ps` list a shell, whose job is npx with budget under it, and some more lines of id, parent, group and state. */
function withProcesses(...more) {
  const lines = [`${SHELL} 1 ${SHELL} Ss`, `${NPX} ${SHELL} ${NPX} S+`, `${BUDGET} ${NPX} ${NPX} R+`];
  spawnSync.mockReturnValue({ pid: PS, stdout: [...lines, `${PS} ${BUDGET} ${NPX} R+`, ...more].join('\n') });
  isatty.mockReturnValue(true);
}

test("the command's processes are its descendants and orphans, and none that a parent of budget started", () => {
  withProcesses();
  const job = TerminalJob.find();
  const own = [`${COMMAND} ${BUDGET} ${NPX} S+`, `${HELPER} ${COMMAND} ${NPX} S+`, `${ORPHAN} 1 ${NPX} S+`];
  for (const other of [`${OTHER} ${NPX} ${NPX} S+`, `${OTHER} 1 ${OTHER} S`, `${OTHER} ${COMMAND} ${NPX} Z+`]) {
    withProcesses(...own, other);
    expect(job.processes()).toEqual([COMMAND, HELPER, ORPHAN]);
  }
});

test.each([
  ['in a pipeline', () => withProcesses(`${OTHER} ${SHELL} ${NPX} S+`)],
  ['without a terminal', () => isatty.mockReturnValue(false)],
  ['without ps', () => spawnSync.mockReturnValue({ stdout: null })],
])('there is no job to join %s', (_, change) => {
  withProcesses();
  change();
  expect(TerminalJob.find()).toBeNull();
});
