// `agent-latency-budget/runtime`: carries out a design in a live agent, and logs its ledger.
export { InputError } from '../core/input-error.js';
export type { DesignObject } from '../design/load-design.js';
export { NoAnswerError, TimeoutError } from './errors.js';
export { openBudget } from './open-budget.js';
export type {
  Answer,
  Attempt,
  AttemptRow,
  Budget,
  BudgetOptions,
  LedgerRow,
  Miss,
  RowReceiver,
  Run,
  RungWork,
  RunOptions,
  RunRow,
  Usage,
  Work,
} from './types.js';
