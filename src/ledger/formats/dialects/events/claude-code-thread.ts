import { type JsonObject, type OwnFields, objectOf, objectsIn, textOf } from '../dialect.js';
import { addFailure } from '../facts/failure.js';
import { addTokens, countOf, usageCounts } from '../facts/tokens.js';
import type { PlacedRow } from './event-log.js';

/** These tools do nothing but wait for the user's answer. */
const QUESTIONS = /^(AskUserQuestion|ExitPlanMode)$/;
const DELEGATIONS = /^(Task|Agent)$/;
/** Until a reply has its stop reason, its output count may be that of the stream's first event, which is at most this. */
const EARLY_OUTPUT_TOKENS = 32;

export type Place = Omit<PlacedRow, 'fields'>;

/** A tool call that starts a sub-agent. */
export interface Delegation {
  call: PlacedRow;
  agentType: string;
  prompt: unknown;
  thread?: Thread;
}

export function messageText({ message }: JsonObject): string {
  const { content } = objectOf(message);
  return textOf(objectsIn(content).find(({ type }) => type === 'text')?.text ?? content);
}

export function toolResults({ message }: JsonObject): JsonObject[] {
  return objectsIn(objectOf(message).content).filter(({ type }) => type === 'tool_result');
}

/** The calls of one turn of a Claude Code transcript, or of one sub-agent. */
export class Thread {
  readonly calls: Map<unknown, PlacedRow> = new Map();
  /** By the id of the tool call. */
  readonly delegations: Map<unknown, Delegation> = new Map();
  /** Whether the last message was the model's. */
  isAnswered = false;
  lastTime: unknown;

  /** `frame` is the row of the turn or of the sub-agent. */
  constructor(readonly frame: PlacedRow) {
    this.lastTime = frame.fields.start;
  }

  /** Takes a reply of the model or the results of tools. Any other message only shows that time has passed. */
  add(record: JsonObject, place: Place): void {
    if (record.type === 'assistant') this.addReply(record, place);
    for (const { tool_use_id, is_error } of toolResults(record)) {
      const call = this.calls.get(tool_use_id);
      if (call) Object.assign(call.fields, { end: record.timestamp, status: is_error ? 'error' : 'ok' });
      this.frame.fields.end = record.timestamp;
      this.isAnswered = false;
    }
    this.lastTime = record.timestamp;
  }

  interrupt(time: unknown): void {
    const open = [...this.calls.values()].filter(({ fields }) => fields.end === undefined);
    for (const { fields } of [this.frame, ...open]) Object.assign(fields, { end: time, status: 'cancelled' });
  }

  /** Each block of a reply is a line. The call runs from the message before its first block to its last block. */
  private addReply(record: JsonObject, place: Place): void {
    const { id = record.uuid, model, content, usage, stop_reason } = objectOf(record.message);
    const { frame, calls } = this;
    const isMadeUp = model === '<synthetic>';
    if (isMadeUp && !record.isApiErrorMessage) return;
    const rowOf = (own: OwnFields): PlacedRow => ({
      ...place,
      fields: { run_id: frame.fields.run_id, parent_id: frame.fields.span_id, ...own },
    });
    const lastModel = isMadeUp ? [...calls.values()].findLast(({ fields }) => fields.model)?.fields.model : model;
    const call = calls.get(id) ?? rowOf({ span_id: id, kind: 'model', model: lastModel, start: this.lastTime });
    calls.set(id, call);
    call.fields.step = frame.fields.scope;
    call.fields.end = record.timestamp;
    call.fields.cost_usd = record.costUSD;
    const counts = usageCounts(objectOf(usage));
    if (stop_reason === null && (countOf(counts.output) ?? 0) <= EARLY_OUTPUT_TOKENS)
      counts.output = call.fields.output_tokens;
    addTokens(call.fields, counts);
    if (record.isApiErrorMessage) addFailure(call.fields, record.error, messageText(record));
    for (const { type, id: toolId, name, input } of objectsIn(content)) {
      if (type !== 'tool_use') continue;
      const kind = QUESTIONS.test(textOf(name)) ? 'human' : 'tool';
      const tool = rowOf({ span_id: toolId, kind, step: name, start: record.timestamp });
      calls.set(toolId, tool);
      if (!DELEGATIONS.test(textOf(name))) continue;
      const { subagent_type, prompt } = objectOf(input);
      this.delegations.set(toolId, { call: tool, agentType: textOf(subagent_type || name), prompt });
    }
    this.isAnswered = true;
    frame.fields.end = record.timestamp;
    frame.fields.status = record.isApiErrorMessage ? 'error' : 'ok';
  }
}
