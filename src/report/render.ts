import type { FailOn } from '../core/finding.js';
import type { Report } from '../core/reports/report.js';
import { renderJson } from './json.js';
import { pageOf } from './pages/page-of.js';

export interface RenderOptions {
  /** For `text`: use terminal colours. Off unless asked for. */
  color?: boolean;
  /** For `text`: the width to wrap at. 80 unless said. */
  columns?: number;
  /** For `junit`: the findings that fail a case. `error` unless said. */
  failOn?: FailOn;
}

interface Format {
  /** The file extensions that `--out` writes in this format. */
  extensions: string[];
  render(report: Report, options: RenderOptions): Promise<string>;
}

// Each renderer is loaded on demand, with the packages that only it needs.
export const FORMATS = {
  text: {
    extensions: ['.txt'],
    render: async (report, { color = false, columns = 80 }) =>
      (await import('./text.js')).renderText(pageOf(report), { color, columns }),
  },
  json: { extensions: ['.json'], render: async (report) => renderJson(report) },
  markdown: {
    extensions: ['.md', '.markdown'],
    render: async (report) => (await import('./markdown.js')).renderMarkdown(pageOf(report)),
  },
  junit: {
    extensions: ['.xml'],
    render: async (report, { failOn = 'error' }) => (await import('./junit.js')).renderJunit(report, failOn),
  },
  github: {
    extensions: [],
    render: async (report) => (await import('./github.js')).renderGithub(report, pageOf(report)),
  },
  html: {
    extensions: ['.html', '.htm'],
    render: async (report) => (await import('./html/document.js')).renderHtml(report, pageOf(report)),
  },
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;

/** Writes any command's report in one of the formats. */
export function render(report: Report, format: FormatName, options: RenderOptions = {}): Promise<string> {
  const chosen: Format = FORMATS[format];
  return chosen.render(report, options);
}
