import { Kind } from '../../../core/call-table.js';
import { plainWord, UNKNOWN_WORD, vocabulary, WordReader } from './words.js';

const KIND_WORDS = vocabulary([
  [Kind.Model, 'model llm chat completion generation embedding embeddings modelcall llmcall'],
  [Kind.Tool, 'tool toolcall tooluse function functioncall retriever retrieval'],
  [Kind.Queue, 'queue queuewait'],
  [Kind.Run, 'run'],
  [Kind.Agent, 'agent'],
  [Kind.Human, 'human humanwait humaninput'],
  [Kind.Evaluator, 'evaluator'],
  [Kind.Other, 'span'],
]);

export const kindNamed = (word: string): number | undefined => KIND_WORDS.get(plainWord(word));

/** A word that is not known leaves the kind to be inferred from the row's other fields. */
export function kindReader(): WordReader {
  return new WordReader((text) => kindNamed(text) ?? UNKNOWN_WORD, UNKNOWN_WORD);
}
