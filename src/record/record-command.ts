import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { counted, shellWord } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { POLL_MS, RunningCommand } from './command.js';
import { recordingEnvironment } from './environment.js';
import { Receiver, type Stray } from './receiver.js';
import { RecordingFile } from './recording-file.js';

/** After the command has ended, how long silence has to last before no more spans are expected. */
const QUIET_MS = 500;
/** The same while an export is on its way, or a process that the command started is still there. */
const QUIET_WHILE_BUSY_MS = 5000;
const LONGEST_WAIT_MS = 30_000;
const [FIRST_PROGRESS_MS, RAREST_PROGRESS_MS] = [2000, 30_000];
const LEFT_RUNNING =
  'Ending the processes that the command left running. If one is the agent, its later runs are missing: make the command wait for it.';

interface RecordingOptions {
  /** A file that does not exist yet. Without it a name is chosen. */
  ledger?: string;
  /** The attributes to keep beside the ledger's own fields. */
  attributes: readonly string[];
  onNotice: (text: string) => void;
}

/** Runs a command and writes its spans to a new ledger, whose path it gives. It throws if the command fails or sends none. */
export async function recordCommand(words: readonly string[], options: RecordingOptions): Promise<string> {
  const { onNotice } = options;
  const ledger = new RecordingFile(options.ledger, options.attributes);
  let outcome: CommandOutcome;
  let hasRows: boolean;
  try {
    outcome = await runAndReceive(words, ledger, onNotice);
  } finally {
    hasRows = ledger.close();
  }
  if (hasRows) onNotice(`Recorded ${ledger.spans > 0 ? counted(ledger.spans, 'span') : 'the rows'} in ${ledger.path}`);
  if (outcome.failure !== null) {
    const kept = `To see what was recorded until then, run: budget analyze ${shellWord(ledger.path)}`;
    throw new InputError(`the command ${outcome.failure}`, hasRows ? kept : 'See its output above. No span arrived.');
  }
  if (!hasRows) throw new InputError('no span arrived', whatToCheck(outcome.strays));
  return ledger.path;
}

interface CommandOutcome {
  failure: string | null;
  strays: ReadonlySet<Stray>;
}

async function runAndReceive(
  words: readonly string[],
  ledger: RecordingFile,
  onNotice: (text: string) => void,
): Promise<CommandOutcome> {
  const writeErrors: unknown[] = [];
  let command: RunningCommand | undefined;
  // Once the ledger cannot be written, more runs of the agent would only cost money.
  const write = (add: () => void): void => {
    try {
      add();
    } catch (error) {
      if (writeErrors.push(error) === 1) void command?.stop();
      throw error;
    }
  };
  const reasons = new Set<string>();
  const receiver = await Receiver.listen({
    onSpans: (spans) => write(() => ledger.addSpans(spans)),
    onRefusal(reason, spans) {
      if (!reasons.has(reason)) onNotice(`Refused an export: ${reason}.`);
      reasons.add(reason);
      if (spans > 0) write(() => ledger.addLoss(spans));
    },
  });
  const stopProgress = showProgress(ledger, onNotice);
  let failure: string | null;
  try {
    command = await RunningCommand.start(words, recordingEnvironment(process.env, receiver.url, resolve(ledger.path)));
    failure = await command.failure;
    await waitForLastExport(receiver, command);
    if (command.isAlive && !command.wasSignalled) onNotice(LEFT_RUNNING);
  } finally {
    await command?.stop();
    await receiver.close();
    stopProgress();
  }
  if (writeErrors.length > 0) throw writeErrors[0];
  return { failure, strays: receiver.strays };
}

/** A launcher may end before the agent that it started, and an exporter may still be sending. */
async function waitForLastExport(receiver: Receiver, command: RunningCommand): Promise<void> {
  const endedMs = performance.now();
  const isBusy = (): boolean => receiver.openRequests > 0 || (!command.wasSignalled && command.isAlive);
  for (let nowMs = endedMs; nowMs - endedMs < LONGEST_WAIT_MS; nowMs = performance.now()) {
    const quietMs = nowMs - Math.max(endedMs, receiver.lastActiveMs);
    if (quietMs > QUIET_WHILE_BUSY_MS || (quietMs > QUIET_MS && !isBusy())) return;
    await sleep(POLL_MS);
  }
}

/** Progress comes in whole lines, ever more rarely, because the command writes to the same terminal. */
function showProgress(ledger: RecordingFile, onNotice: (text: string) => void): () => void {
  let shownSpans = -1;
  const show = (waitedMs: number): void => {
    if (ledger.spans !== shownSpans) onNotice(`Recording to ${ledger.path}: ${counted(ledger.spans, 'span')} so far`);
    shownSpans = ledger.spans;
    const nextMs = Math.min(2 * waitedMs, RAREST_PROGRESS_MS);
    timer = setTimeout(show, nextMs, nextMs);
  };
  let timer = setTimeout(show, FIRST_PROGRESS_MS, FIRST_PROGRESS_MS);
  return () => clearTimeout(timer);
}

const STRAY_HINTS: Record<Stray, string> = {
  grpc: 'The command tried gRPC.',
  'other-signals': 'Metrics or logs did arrive.',
  'other-path': 'A request came for another path than /v1/traces.',
};

function whatToCheck(strays: ReadonlySet<Stray>): string {
  return [
    ...[...strays].map((stray) => STRAY_HINTS[stray]),
    'Check that the command sets up OpenTelemetry tracing (and that OTEL_SDK_DISABLED is not set),',
    'that its exporter is OTLP over HTTP and not gRPC,',
    'that the exporter takes its address from OTEL_EXPORTER_OTLP_ENDPOINT and has no other in code,',
    'and that it flushes before it exits, as with provider.shutdown().',
  ].join(' ');
}
