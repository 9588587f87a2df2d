import { type ExitWatcher, unwatchExit, watchExit } from './shared-listeners.js';
import type { Timer } from './timers.js';
import type { LedgerRow, RowReceiver } from './types.js';

/** A row waits this long for others to share its write. It is all that a killed process loses. */
const BATCH_MS = 50;
const BATCH_ROWS = 1000;
/** Past this, new rows are dropped and counted. */
const MOST_WAITING_ROWS = 50_000;
/** A run that hangs stays watched for ever, so their number needs a limit too. */
const MOST_WATCHED_RUNS = 10_000;
/** While rows pile up, the event loop is given a turn after this many. */
const ROWS_PER_TURN = 100;
const LONGEST_FLUSH_MS = 5000;

/** Where rows go. */
export interface Destination {
  /** Calls `takeRows` only once it is ready for them. Until then the writer keeps them, in case the process exits. */
  write(takeRows: () => LedgerRow[]): Promise<void>;
  writeAtExit(rows: LedgerRow[]): void;
}

export interface OpenRun {
  /** Says that the run has begun, so that it is on record even if the process is killed. */
  openingRow(): LedgerRow;
  /** Says how far the run and its attempts had come. */
  rowsSoFar(): LedgerRow[];
}

export function functionDestination(receive: RowReceiver): Destination {
  return {
    write: async (takeRows) => void (await receive(takeRows())),
    writeAtExit: (rows) => void Promise.resolve(receive(rows)).catch(() => {}),
  };
}

/** Writes rows in batches, one batch at a time. It never throws, and no caller ever waits for it. */
export class LedgerWriter implements ExitWatcher {
  private rows: LedgerRow[] = [];
  private droppedRows = 0;
  private rowsAtLastTurn = 0;
  /** The runs under way, and whether each has had its opening row. One that ends within a batch needs none. */
  private readonly openRuns = new Map<OpenRun, boolean>();
  private timer: Timer;
  private writing: Promise<void> | undefined;

  constructor(
    private readonly destination: Destination,
    private readonly onError: (error: unknown) => void,
  ) {}

  add(row: LedgerRow): void {
    this.keep(row);
    this.writeSoon();
    if (this.rows.length === BATCH_ROWS) queueMicrotask(() => void this.write());
  }

  watch(run: OpenRun): void {
    this.openRuns.set(run, false);
    this.writeSoon();
  }

  unwatch(run: OpenRun): void {
    this.openRuns.delete(run);
  }

  /** Whether rows are piling up behind a write that may only be waiting for the event loop. */
  needsTurn(): boolean {
    if (!this.writing || this.rows.length < this.rowsAtLastTurn + ROWS_PER_TURN) return false;
    this.rowsAtLastTurn = this.rows.length;
    return true;
  }

  async flush(): Promise<void> {
    this.closeBatch();
    let patience: Timer;
    const tooLong = new Promise<void>((resolve) => {
      patience = setTimeout(() => {
        this.report(new Error(`a write has not finished after ${LONGEST_FLUSH_MS / 1000} seconds`));
        resolve();
      }, LONGEST_FLUSH_MS);
    });
    await Promise.race([tooLong, this.writeAll()]);
    clearTimeout(patience);
    this.unwatchIfIdle();
  }

  beforeExit(): void {
    this.logOpenRuns();
    void this.flush();
  }

  atExit(): void {
    this.logOpenRuns();
    try {
      if (this.hasRows()) this.destination.writeAtExit(this.takeRows());
    } catch (error) {
      this.report(error);
    }
  }

  private keep(row: LedgerRow): void {
    if (this.rows.length < MOST_WAITING_ROWS) this.rows.push(row);
    else this.droppedRows++;
  }

  private writeSoon(): void {
    if (this.timer !== undefined) return;
    watchExit(this);
    this.timer = setTimeout(() => {
      this.closeBatch();
      void this.write();
    }, BATCH_MS);
    // Logging must not keep a process alive. Outside Node a timer is only a number.
    this.timer.unref?.();
  }

  private closeBatch(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const [run, isOnRecord] of this.openRuns) {
      if (!isOnRecord) this.keep(run.openingRow());
      if (this.openRuns.size > MOST_WATCHED_RUNS) this.openRuns.delete(run);
      else this.openRuns.set(run, true);
    }
  }

  private logOpenRuns(): void {
    for (const run of this.openRuns.keys()) for (const row of run.rowsSoFar()) this.keep(row);
    this.openRuns.clear();
  }

  private async writeAll(): Promise<void> {
    await this.writing;
    await this.write();
    // If that batch was lost, its count may still get through.
    if (this.droppedRows > 0) await this.write();
  }

  private write(): Promise<void> | undefined {
    if (this.hasRows()) this.writing ??= this.writeBatch();
    else this.unwatchIfIdle();
    return this.writing;
  }

  private async writeBatch(): Promise<void> {
    let takenRows = 0;
    const isWritten = await this.destination
      .write(() => {
        takenRows = this.rows.length + this.droppedRows;
        return this.takeRows();
      })
      .then(
        () => true,
        (error) => this.report(error),
      );
    this.writing = undefined;
    if (!isWritten) this.droppedRows += takenRows;
    else if (this.rows.length >= BATCH_ROWS) void this.write();
    else if (this.hasRows()) this.writeSoon();
    else this.unwatchIfIdle();
  }

  private hasRows(): boolean {
    return this.rows.length + this.droppedRows > 0;
  }

  private takeRows(): LedgerRow[] {
    const { rows, droppedRows } = this;
    if (droppedRows > 0) rows.push({ dropped_rows: droppedRows });
    this.rows = [];
    this.droppedRows = this.rowsAtLastTurn = 0;
    return rows;
  }

  private unwatchIfIdle(): void {
    if (this.timer === undefined && this.openRuns.size === 0) unwatchExit(this);
  }

  private report(error: unknown): void {
    // The handler is the user's. If it throws or rejects, there is nobody left to tell.
    (async () => this.onError(error))().catch(() => {});
  }
}
