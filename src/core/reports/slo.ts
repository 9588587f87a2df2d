export interface BurnRate {
  window: string;
  /** The share of runs over the budget ÷ the share allowed. Null without runs, or if the data is shorter than the window. */
  rate: number | null;
  runs: number | null;
  over: number | null;
}

export interface BurnAlert {
  level: 'page' | 'ticket';
  longWindow: string;
  shortWindow: string;
  factor: number;
}

/** The error budget of one promise. */
export interface Slo {
  window: string;
  runs: number;
  over: number;
  /** 1 when exactly the allowed share of runs is over. */
  budgetSpent: number;
  budgetLeft: number;
  /** At the recent rate. Null if that rate never spends it, 0 if it is spent. */
  exhaustedInMs: number | null;
  burn: BurnRate[];
  /** The alerts whose two windows are both over their factor, beyond noise. */
  firing: BurnAlert[];
}

/** The p95 of the last 5 minutes against that of the hour before them. */
export interface Drift {
  ratio: number | null;
  recentMs: number | null;
  earlierMs: number | null;
  /** The ratio is above the limit by more than chance explains. */
  drifting: boolean;
}
