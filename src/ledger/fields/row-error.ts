import { InputError } from '../../core/input-error.js';

/** A row that cannot be read. `--skip-invalid` counts it and goes on; other input errors always stop the read. */
export class RowError extends InputError {
  constructor(problem: string, fix = 'Correct the row.') {
    super(problem, `${fix} To count such rows and go on, add --skip-invalid.`);
  }
}
