import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { askedAttributes } from '../asked-attributes.js';
import { hasAny, type JsonObject, type OwnFields, objectOf, textOf } from '../dialect.js';
import { type Delegation, messageText, type Place, Thread, toolResults } from './claude-code-thread.js';
import type { EventLog, PlacedRow } from './event-log.js';

/** Every message of a transcript has this key, so its text shows a transcript even where one line is very long. */
export const TRANSCRIPT_KEY = 'parentUuid';

const INTERRUPTION = /^\[Request interrupted by user/;
/** What the user ran in the terminal itself is written as a message too, and gets no reply. */
const LOCAL_COMMAND = /^<(command-name|local-command-\w+|bash-\w+)>/;

const isMessage = ({ type, timestamp }: JsonObject): boolean =>
  Boolean(timestamp) && (type === 'user' || type === 'assistant');

/** A transcript that was trimmed for sharing may lack that key. Its replies still show it, since they have no latency. */
export function showsTranscript(record: JsonObject): boolean {
  if (TRANSCRIPT_KEY in record) return true;
  const isReply = record.type === 'assistant' && isMessage(record) && 'model' in objectOf(record.message);
  return (
    isReply && hasAny(record, 'uuid', 'sessionId') && !Object.keys(record).some((key) => /latency|duration/i.test(key))
  );
}

/** A Claude Code transcript. A run is one turn: from the user's message to the last reply before the next. */
export class Transcript implements EventLog {
  readonly name = 'Claude Code';
  private readonly turns: Thread[] = [];
  /** The sub-agent of each line, where they are written among the user's. Lines of parallel ones are mixed. */
  private readonly subAgents = new Map<unknown, Thread>();

  constructor(
    private readonly file: string,
    private readonly askedNames: readonly string[],
  ) {}

  add(record: JsonObject, line: number): boolean {
    const place = { line, attributes: [askedAttributes([record, objectOf(record.message)], this.askedNames)] };
    if (record.isSidechain) this.addToSubAgent(record, place);
    else if (isMessage(record)) this.addToTurn(record, place);
    return true;
  }

  private addToTurn(record: JsonObject, place: Place): void {
    const { type, timestamp, uuid = `${textOf(record.sessionId)} ${timestamp}` } = record;
    const turn = this.turns.at(-1);
    const [result] = toolResults(record);
    const text = messageText(record);
    if (type === 'assistant' || result || record.isMeta || record.isCompactSummary) {
      turn?.add(record, place);
      const delegation = turn?.delegations.get(result?.tool_use_id);
      if (delegation && !delegation.thread) this.readSubAgent(delegation, record, place);
    } else if (INTERRUPTION.test(text)) turn?.interrupt(timestamp);
    else {
      const fields: OwnFields = { run_id: uuid, span_id: uuid, kind: 'run', start: timestamp };
      if (LOCAL_COMMAND.test(text)) fields.end = timestamp;
      this.turns.push(new Thread({ ...place, fields }));
    }
  }

  /** A sub-agent's first message repeats the prompt of the tool call that waits for it. */
  private addToSubAgent(record: JsonObject, place: Place): void {
    let thread = this.subAgents.get(record[TRANSCRIPT_KEY] ?? null);
    if (!thread && isMessage(record)) {
      const all = [...(this.turns.at(-1)?.delegations.values() ?? [])];
      const waiting = all.filter((one) => !one.thread && one.call.fields.end === undefined);
      const delegation = waiting.find(({ prompt }) => prompt === messageText(record)) ?? waiting[0];
      thread = delegation && startSubAgent(delegation, record);
    }
    if (!thread) return;
    this.subAgents.set(record.uuid, thread);
    if (isMessage(record)) thread.add(record, place);
  }

  /** Newer versions keep a sub-agent's messages in a file of its own, which the result of its tool call names. */
  private readSubAgent(delegation: Delegation, result: JsonObject, place: Place): void {
    const ids = [result.sessionId, objectOf(result.toolUseResult).agentId].map(textOf);
    if (!ids.every((id) => /^[\w-]+$/.test(id))) return;
    const [session, agent] = ids;
    const folders = [join(dirname(this.file), session, 'subagents'), dirname(this.file)];
    const path = folders.map((folder) => join(folder, `agent-${agent}.jsonl`)).find(existsSync);
    if (!path) return;
    // A sub-agent may be resumed by a later call, or go on in the background.
    const { start, end } = delegation.call.fields;
    const isDuringCall = ({ timestamp }: JsonObject): boolean =>
      textOf(timestamp) >= textOf(start) && textOf(timestamp) <= textOf(end);
    for (const record of readFileSync(path, 'utf8').split('\n').map(objectOf)) {
      if (isMessage(record) && isDuringCall(record))
        (delegation.thread ?? startSubAgent(delegation, record)).add(record, place);
    }
  }

  *rows(): Iterable<PlacedRow> {
    for (const turn of this.turns) {
      const { fields } = turn.frame;
      const calls = [...turn.calls.values()];
      const isLast = turn === this.turns.at(-1);
      // A message that another one followed at once, or a local command, asked nothing of the model.
      if (calls.length === 0 && fields.status !== 'cancelled' && (!isLast || fields.end !== undefined)) continue;
      const isOpen = calls.some((call) => call.fields.end === undefined) || (isLast && !turn.isAnswered);
      if (isOpen && fields.status !== 'cancelled') Object.assign(fields, { end: null, status: 'running' });
      yield turn.frame;
      yield* calls;
      for (const delegation of turn.delegations.values()) yield* rowsOfSubAgent(delegation);
    }
  }
}

function startSubAgent(delegation: Delegation, { uuid, timestamp }: JsonObject): Thread {
  const { call, agentType } = delegation;
  const ids = { run_id: call.fields.run_id, span_id: uuid, parent_id: call.fields.span_id };
  delegation.thread = new Thread({ ...call, fields: { ...ids, kind: 'agent', scope: agentType, start: timestamp } });
  return delegation.thread;
}

/** A sub-agent that was cut off, or that outlasts its tool call, is only that call. */
function rowsOfSubAgent({ call, thread }: Delegation): PlacedRow[] {
  if (!thread || thread.calls.size === 0) return [];
  const rows = [thread.frame, ...thread.calls.values()];
  const isInside = rows.every(({ fields }) => fields.end && textOf(fields.end) <= textOf(call.fields.end));
  return isInside ? rows : [];
}
