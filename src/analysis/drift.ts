import { HOUR_MS, MINUTE_MS } from '../core/duration.js';

/** The p95 of the last `recentMs` drifts when it is above `ratio` × that of the `earlierMs` before them. */
export const DRIFT = { recentMs: 5 * MINUTE_MS, earlierMs: HOUR_MS, ratio: 1.3 } as const;
