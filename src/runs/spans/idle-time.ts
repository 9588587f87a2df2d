import { FrameRole, type Frames } from '../../core/run-table.js';
import type { Spans } from '../critical-path.js';

/**
 * Gives each instant of a run in which no call ran to the innermost frame that covers it: the one that started last.
 * The run's frames are those from `first` on.
 */
export function shareIdleTime(frames: Frames, first: number, calls: Spans, runMs: number): void {
  const { startMs, latencyMs, role, idleMs } = frames;
  const byStart: number[] = [];
  for (let frame = first; frame < frames.count; frame++) if (role[frame] !== FrameRole.Pause) byStart.push(frame);
  byStart.sort((a, b) => startMs[a] - startMs[b] || latencyMs[b] - latencyMs[a]);
  const open: number[] = [];
  let nextFrame = 0;

  const share = (fromMs: number, toMs: number): void => {
    for (let nowMs = fromMs; nowMs < toMs; ) {
      while (nextFrame < byStart.length && startMs[byStart[nextFrame]] <= nowMs) open.push(byStart[nextFrame++]);
      let untilMs = nextFrame < byStart.length ? Math.min(toMs, startMs[byStart[nextFrame]]) : toMs;
      let inner = open.at(-1);
      while (inner !== undefined && startMs[inner] + latencyMs[inner] <= nowMs) {
        open.pop();
        inner = open.at(-1);
      }
      if (inner !== undefined) {
        untilMs = Math.min(untilMs, startMs[inner] + latencyMs[inner]);
        idleMs[inner] += untilMs - nowMs;
      }
      nowMs = untilMs;
    }
  };

  let busyUntilMs = 0;
  for (let call = 0; call < calls.count; call++) {
    share(busyUntilMs, calls.startMs[call]);
    busyUntilMs = Math.max(busyUntilMs, calls.endMs[call]);
  }
  share(busyUntilMs, runMs);
}
