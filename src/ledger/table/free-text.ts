/** A ledger may hold prompts and keys wherever a name or a number belongs. Reports and errors must not repeat them. */
import { quote } from '../../core/format.js';

const MOST_WORDS = 8;
const LONGEST_NAME = 120;

/** Nearly every name lacks all of these, and needs no closer look. */
const SUSPECT = /[\s?#@"'=]|sk-|[^ -~]|.{121}/;
const URL_LOGIN = /(?<=\/\/)[^\s/@]+@/g;
/** The query or fragment of an address or a path, with all that follows, as it may hold spaces. */
const URL_QUERY = /(?<=\/[^\s?#]{0,2000})[?#]\S.*|\?[\w.%[\]-]+=.*/s;
const SECRET = /\b(sk-|(bearer|authorization:) |(api[ _-]?key|token|password|secret)\s*[=:]\s*)\S.*/is;
/** What a tool was called with, as in `search("rain in Paris")` or `search {"q": "rain"}`. */
const ARGUMENTS = /(?<=\w)(\((\w+=)?["'{]|:? ("|\{ ?["'])|(:| ?=) ?["']).*/su;

/** A name as it may be shown. Prose gives way to a digest, so that different texts stay different names. */
export function withoutFreeText(name: string): string {
  if (!SUSPECT.test(name)) return name;
  const cut = name.slice(0, 1000).replace(URL_LOGIN, '').replace(URL_QUERY, '').replace(SECRET, '…');
  const plain = cut.replace(ARGUMENTS, '(…)');
  // Some scripts put no spaces between words.
  const words = plain.split(/\s+/).length + (plain.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Thai}]/gu)?.length ?? 0) / 3;
  if (words <= MOST_WORDS && plain.length <= LONGEST_NAME) return plain;
  const [identifier = ''] = /^[\w.-]{1,40}(?=[:(])|^[a-z]{1,20}_\w{1,20}/.exec(plain) ?? [];
  return `${identifier} (text ${digestOf(name)})`.trim();
}

/** Whether a value that could not be read is a number, a date or a word or two, rather than a message. */
export function isShowable(value: string): boolean {
  const words = value.match(/\p{L}{2,}/gu) ?? [];
  return (
    value.length <= 40 &&
    words.length <= 3 &&
    !/[@=?"]|\/\/|\p{L}: |[a-z\d]{24}/iu.test(value) &&
    withoutFreeText(value) === value
  );
}

/** A column and its value, for an error. */
export function shownValue(column: string, value: string): string {
  return isShowable(value) ? `${column} ${quote(value)}` : `the text in ${column}`;
}

/** FNV-1a. */
function digestOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}
