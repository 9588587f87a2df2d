import { type KindWord, kindsByWord } from '../dialect.js';

/** What the name of an event says, as `llm_start`, `PostToolUse` or `Finished search` do. */
export interface EventName {
  /** Undefined if it is neither a start nor an end. */
  phase?: 'start' | 'end';
  /** How an end went, if its name says that it went badly. */
  status?: 'error' | 'timeout' | 'cancelled';
  /** Its word only implies the phase, as `call` and `response` do. */
  isImplied?: boolean;
  /** Its other words, which a start and its end have in common. */
  subject: string[];
}

const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

/** The first of these that a name has a word of decides, so `request_end` is an end and `llm_request` a start. */
const PHASES: [words: ReadonlySet<string>, meaning: Omit<EventName, 'subject'>][] = [
  [wordSet('timeout timedout timed'), { phase: 'end', status: 'timeout' }],
  [wordSet('cancel cancelled canceled abort aborted'), { phase: 'end', status: 'cancelled' }],
  [wordSet('error errored err fail failed failure exception'), { phase: 'end', status: 'error' }],
  [
    wordSet('start starts started starting begin begins began beginning enter entered entering before pre'),
    { phase: 'start' },
  ],
  [
    wordSet(`end ends ended ending finish finished complete completed done stop stopped exit exited exiting leave after post
      success succeeded successful ok return returned`),
    { phase: 'end' },
  ],
  [wordSet('response resp result results reply output'), { phase: 'end', isImplied: true }],
  [
    wordSet('request requested req call called calling use invoke invoked invoking input running executing progress'),
    { phase: 'start', isImplied: true },
  ],
];
/** These say the phase only where no other word does, and are otherwise part of the name, as in `open_file_start`. */
const WEAK_PHASES: typeof PHASES = [
  [
    wordSet('sent send sending prompt open opened dispatched initiated issued submitted launched'),
    { phase: 'start', isImplied: true },
  ],
  [wordSet('received receive close closed'), { phase: 'end', isImplied: true }],
];
const GLUED_WORDS = /\b(llm|model|tool|run|step|node|agent)(start|begin|end)\b/g;
const FILLERS = wordSet('on event the a to of in out got sent send sending received receive successfully');

/** Some word of a start, for a quick look at a file's text. */
export const START_WORD =
  'start|begin|began|enter|before|pre|req|call|use|invok|input|running|executing|progress|sent|dispatch';

/** A longer text is a sentence, and may hold anything. */
const MOST_WORDS = 6;

export function readEventName(text: string): EventName {
  // Chrome's trace format writes only a letter.
  if (text === 'B' || text === 'E') return { phase: text === 'B' ? 'start' : 'end', subject: [] };
  const [head] = text.slice(0, 200).split(/: | in \d| after \d| with | for |[(=,]/, 1);
  const words =
    head
      .replace(/(\p{Ll}|\p{Lu}(?=\p{Lu}\p{Ll}))(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .replace(GLUED_WORDS, '$1 $2')
      .match(/\p{L}[\p{L}\d]*/gu) ?? [];
  if (words.length > MOST_WORDS) return { subject: [] };
  const [deciding, meaning] =
    [...PHASES, ...WEAK_PHASES].find(([known]) => words.some((word) => known.has(word))) ?? [];
  const isPhaseWord = (word: string): boolean => deciding?.has(word) || PHASES.some(([known]) => known.has(word));
  const subject = words.filter((word) => !FILLERS.has(word) && !isPhaseWord(word));
  return { ...meaning, subject };
}

/** `agent` is for what holds calls if any run inside it, and otherwise is a call itself. */
const KINDS = kindsByWord({
  model: 'llm model chat completion generation inference embedding embeddings',
  tool: 'tool tools function retriever retrieval mcp',
  queue: 'queue',
  human: 'human approval',
  run: 'run turn flow workflow pipeline job trace session conversation',
  agent: 'agent subagent chain node graph step stage phase task subtask iteration loop round span',
});
const KIND_ORDER: KindWord[] = ['tool', 'model', 'queue', 'human', 'agent', 'run'];

/** What an event is about, and the words that are left to name it. */
export function readSubject(words: readonly string[]): { kind?: KindWord; kindWord?: string; name: string } {
  const has = (kind: KindWord): boolean => words.some((word) => KINDS.get(word) === kind);
  const name = words.filter((word) => !KINDS.has(word)).join('_');
  // `agent_run` is a run, but `run_tests` is a call.
  if (has('run') && name === '' && !has('tool') && !has('model') && !words.includes('step'))
    return { kind: 'run', kindWord: words.findLast((word) => KINDS.get(word) === 'run'), name };
  const kind = KIND_ORDER.find(has);
  if (kind === undefined || kind === 'run') return { name: words.join('_') };
  return { kind, kindWord: kind === 'agent' ? words.findLast((word) => KINDS.get(word) === kind) : kind, name };
}
