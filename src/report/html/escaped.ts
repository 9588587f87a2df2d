import { printable } from '../../core/format.js';
import { SPARKLINE } from '../bars.js';

export function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A sentence, with its `commands` as code. Charts take the place of the terminal's sparklines. */
export function prose(text: string): string {
  return escaped(text.replace(SPARKLINE, '')).replace(/`([^`]+)`/g, '<code>$1</code>');
}
