import { underscored } from '../conventions.js';
import { unescapeLabel } from '../matcher.js';

/** One line of Prometheus or OpenMetrics text. */
export interface Sample {
  name: string;
  /** As written, without the name. */
  labelText: string;
  valueText: string;
  /** 0 without a timestamp. */
  time: number;
}

const QUOTED = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const NUMBER = String.raw`[+-]?(?:[\d.]+(?:e[+-]?\d+)?|inf(?:inity)?|nan)`;
// An exemplar may follow the value, after a #.
const SAMPLE = new RegExp(
  String.raw`^([a-z_:][\w:.]*)?(?:\s*\{([^"}]*(?:${QUOTED}[^"}]*)*)\}\s*|\s+)(${NUMBER})(?:\s+(${NUMBER}))?(?:\s+#.*)?$`,
  'is',
);
/** A metric's quoted name may stand anywhere among its labels. It is the one string with no `=` beside it. */
const QUOTED_NAME = new RegExp(
  String.raw`^((?:\s*(?:[\w.:-]+|${QUOTED})\s*=\s*${QUOTED}\s*,)*)\s*(${QUOTED})\s*(?:,|$)`,
  's',
);
const LABEL = new RegExp(String.raw`\s*([\w.:-]+|${QUOTED})\s*=\s*(${QUOTED})\s*(?:,\s*|$)`, 'ys');

export function unquoted(text: string): string {
  if (!text.startsWith('"')) return text;
  return text.includes('\\') ? unescapeLabel(text.slice(1, -1)) : text.slice(1, -1);
}

/** Null for a line that is no sample. */
export function parseSample(line: string): Sample | null {
  const match = SAMPLE.exec(line);
  if (!match) return null;
  const [, name, labelText = '', valueText, timeText = '0'] = match;
  const time = Number(timeText);
  if (name) return { name, labelText, valueText, time };
  const quoted = QUOTED_NAME.exec(labelText);
  return (
    quoted && { name: unquoted(quoted[2]), labelText: quoted[1] + labelText.slice(quoted[0].length), valueText, time }
  );
}

/** Null if the text is no list of labels. */
export function parseLabels(text: string): Map<string, string> | null {
  const labels = new Map<string, string>();
  const end = text.trimEnd().length;
  for (LABEL.lastIndex = 0; LABEL.lastIndex < end; ) {
    const match = LABEL.exec(text);
    if (!match) return null;
    if (match[2] !== '""') labels.set(underscored(unquoted(match[1])), unquoted(match[2]));
  }
  return labels;
}

/** The value of an `le` label; NaN if it is no number. */
export function parseBound(text: string | undefined): number {
  return /^\+?inf(inity)?$/i.test(text ?? '') ? Number.POSITIVE_INFINITY : Number(text?.trim() || Number.NaN);
}
