import type { Forecast } from '../core/reports/tune.js';

/** Replays a flow's runs for the fixes of findings. */
export interface Fixer {
  forecast(changes: string[]): Forecast | null;
  meet(promise: 'latency' | 'ttft'): Forecast | null;
  best(step?: string): Forecast | null;
  needed(): Forecast[];
  cap(): Forecast | null;
  timeouts(step: string, lineItemMs: number | null): { forecast: Forecast; worstCaseMs: number } | null;
}
