import { type Block, cellText, muted, type Page } from './page.js';

/** The product's own words, each with what a newcomer has to know of it. */
const TERMS: [mention: RegExp, meaning: string][] = [
  [/\b(ladder|rung)s?\b/i, 'A ladder is the providers that a call tries in turn, and each of them is a rung.'],
  [/\bfall-through\b/i, 'Fall-through is the time lost on attempts that gave no answer.'],
  [/\bline.items?\b/i, "A line item is one call's share of the budget."],
  [/\b(hurried|patient)\b/i, 'Hurried timeouts give up early, for a user who waits; patient ones wait, to save money.'],
  [/\bhedg(e|es|ed|ing)\b/i, 'A hedge starts a second attempt while the first is still slow; the quicker one wins.'],
];

/** The page with each term explained just after the block in which it first appears. */
export function withTerms(page: Page): Page {
  let unexplained = TERMS;
  const explained = (block: Block): Block[] => {
    const text = unexplained.length > 0 ? wordsOf(block).join('\n') : '';
    const met = unexplained.filter(([mention]) => mention.test(text));
    if (met.length === 0) return [block];
    unexplained = unexplained.filter((term) => !met.includes(term));
    const note: Block = muted(met.map(([, meaning]) => meaning).join(' '));
    return block.type === 'verdict' ? [{ ...block, lead: [...(block.lead ?? []), note] }] : [block, note];
  };
  return page.flatMap(explained);
}

function wordsOf(block: Block): string[] {
  switch (block.type) {
    case 'verdict':
      return [block.text, ...(block.lead ?? []).flatMap(wordsOf)];
    case 'text':
      return [block.text];
    case 'facts':
      return block.facts.flatMap(({ label, text }) => [label, text]);
    case 'table':
      return block.rows.length === 0 ? [] : [...block.head, ...block.rows.map(([name]) => cellText(name))];
    case 'findings':
      return block.findings.flatMap(({ id, message, fix }) => [id, message, fix]);
    // A heading or a snippet is explained with what follows it.
    default:
      return [];
  }
}
