import { stepsOf } from '../../core/design.js';
import type { CheckedFlow, Remark } from '../rule.js';

/** A part of a gateway's configuration that was not understood. If it could hide time, no worst case can be trusted. */
export function unreadSetting({ flow }: CheckedFlow): Remark[] {
  const parts = new Set(stepsOf(flow.steps).flatMap(({ ladder }) => ladder?.unread ?? []));
  return [...parts].map(({ problem, fix, location, hidesTime }) => ({
    severity: hidesTime ? 'error' : 'warning',
    location,
    message: `In the configuration, ${problem}.${hidesTime ? ' A call may take longer than its worst case here says.' : ''}`,
    fix,
  }));
}
