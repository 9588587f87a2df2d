import { askedAttributes } from '../asked-attributes.js';
import { type JsonObject, type OwnFields, objectOf, objectsIn, textOf } from '../dialect.js';
import { addFailure } from '../facts/failure.js';
import { addTokens, countOf, usageCounts } from '../facts/tokens.js';
import type { EventLog, PlacedRow } from './event-log.js';

/** Every message of a transcript has this key, so its text shows a transcript even where one line is very long. */
export const TRANSCRIPT_KEY = 'parentUuid';

/** These tools do nothing but wait for the user's answer. */
const QUESTIONS = /^(AskUserQuestion|ExitPlanMode)$/;
const INTERRUPTION = /^\[Request interrupted by user/;
/** What the user ran in the terminal itself is written as a message too, and gets no reply. */
const LOCAL_COMMAND = /^<(command-name|local-command-\w+|bash-\w+)>/;
/** Until a reply has its stop reason, its output count may be that of the stream's first event, which is at most this. */
const EARLY_OUTPUT_TOKENS = 32;

interface Turn {
  run: PlacedRow;
  calls: Map<unknown, PlacedRow>;
  /** Whether the last message was the model's. */
  isAnswered: boolean;
}

/** A Claude Code transcript. A run is one turn: from the user's message to the last reply before the next. */
export class Transcript implements EventLog {
  readonly name = 'Claude Code';
  private readonly turns: Turn[] = [];
  private lastTime: unknown;

  constructor(private readonly askedNames: readonly string[]) {}

  add(record: JsonObject, line: number): boolean {
    const { type, timestamp, isSidechain } = record;
    // A sub-agent's messages are inside the tool call that waits for it, and often in a file of their own.
    if (isSidechain || !timestamp || (type !== 'user' && type !== 'assistant')) return true;
    const message = objectOf(record.message);
    const blocks = objectsIn(message.content);
    const text = textOf(blocks.find((block) => block.type === 'text')?.text ?? message.content);
    const place = { line, attributes: [askedAttributes([record, message], this.askedNames)] };
    const results = blocks.filter((block) => block.type === 'tool_result');
    const turn = this.turns.at(-1);
    if (type === 'assistant') {
      if (turn) this.addReply(turn, record, text, place);
    } else if (results.length > 0) {
      if (turn) addResults(turn, results, timestamp);
    } else if (INTERRUPTION.test(text)) {
      if (turn) interrupt(turn, timestamp);
    } else if (!record.isMeta && !record.isCompactSummary) {
      const fields: OwnFields = { run_id: record.uuid, span_id: record.uuid, kind: 'run', start: timestamp };
      if (LOCAL_COMMAND.test(text)) fields.end = timestamp;
      this.turns.push({ run: { ...place, fields }, calls: new Map(), isAnswered: false });
    }
    this.lastTime = timestamp;
    return true;
  }

  /** Each block of a reply is a line. The call runs from the message before its first block to its last block. */
  private addReply(turn: Turn, record: JsonObject, text: string, place: Omit<PlacedRow, 'fields'>): void {
    const { id = record.uuid, model, content, usage, stop_reason } = objectOf(record.message);
    const { run, calls } = turn;
    const isMadeUp = model === '<synthetic>';
    if (isMadeUp && !record.isApiErrorMessage) return;
    const ids = { run_id: run.fields.run_id, parent_id: run.fields.span_id };
    const lastModel = isMadeUp ? [...calls.values()].findLast(({ fields }) => fields.model)?.fields.model : model;
    const call: PlacedRow = calls.get(id) ?? {
      ...place,
      fields: { ...ids, span_id: id, kind: 'model', model: lastModel, start: this.lastTime },
    };
    calls.set(id, call);
    call.fields.end = record.timestamp;
    call.fields.cost_usd = record.costUSD;
    const counts = usageCounts(objectOf(usage));
    if (stop_reason === null && (countOf(counts.output) ?? 0) <= EARLY_OUTPUT_TOKENS)
      counts.output = call.fields.output_tokens;
    addTokens(call.fields, counts);
    if (record.isApiErrorMessage) addFailure(call.fields, record.error, text);
    for (const { type, id: toolId, name } of objectsIn(content)) {
      if (type !== 'tool_use') continue;
      const kind = QUESTIONS.test(textOf(name)) ? 'human' : 'tool';
      calls.set(toolId, { ...place, fields: { ...ids, span_id: toolId, kind, step: name, start: record.timestamp } });
    }
    turn.isAnswered = true;
    run.fields.end = record.timestamp;
    run.fields.status = record.isApiErrorMessage ? 'error' : 'ok';
  }

  *rows(): Iterable<PlacedRow> {
    for (const turn of this.turns) {
      const { fields } = turn.run;
      const calls = [...turn.calls.values()];
      const isLast = turn === this.turns.at(-1);
      // A message that another one followed at once, or a local command, asked nothing of the model.
      if (calls.length === 0 && fields.status !== 'cancelled' && (!isLast || fields.end !== undefined)) continue;
      const isOpen = calls.some((call) => call.fields.end === undefined) || (isLast && !turn.isAnswered);
      if (isOpen && fields.status !== 'cancelled') Object.assign(fields, { end: null, status: 'running' });
      yield turn.run;
      yield* calls;
    }
  }
}

function addResults(turn: Turn, results: JsonObject[], time: unknown): void {
  for (const { tool_use_id, is_error } of results) {
    const call = turn.calls.get(tool_use_id);
    if (call) Object.assign(call.fields, { end: time, status: is_error ? 'error' : 'ok' });
  }
  turn.run.fields.end = time;
  turn.isAnswered = false;
}

function interrupt({ run, calls }: Turn, time: unknown): void {
  for (const { fields } of [run, ...calls.values()])
    if (fields === run.fields || fields.end === undefined) Object.assign(fields, { end: time, status: 'cancelled' });
}
