import { ALL_RUNS, bareFlow, type Flow } from '../core/design.js';
import { InputError } from '../core/input-error.js';
import { byText } from '../core/lists.js';
import { REPORT_VERSION } from '../core/reports/common.js';
import type { FleetReport } from '../core/reports/fleet.js';
import { loadDesign } from '../design/load-design.js';
import { judge } from '../findings/judge.js';
import { checkFleet } from '../fleet/check-fleet.js';
import { chooseMetrics } from '../fleet/choose.js';
import { familyOf, ONE_ATTEMPT, RUN_FIRST_TOKEN, timesOneAttempt } from '../fleet/conventions.js';
import { readHistogramFiles } from '../fleet/files/read-files.js';
import type { ServerOptions } from '../fleet/live/client.js';
import { type FleetRequest, type Measured, measureMetric } from '../fleet/measure.js';
import { requireFigures, requireValues } from '../fleet/require-data.js';
import { parseLabel, type SelectionOptions, selectionOf } from '../fleet/selection.js';
import type { Reading } from '../fleet/series.js';
import { checkPromises, type DesignOptions, type PromiseOptions, withPromises } from './options.js';

export type { SelectionOptions, ServerOptions };

export interface FleetOptions extends DesignOptions, PromiseOptions, SelectionOptions {
  /** A server to ask, instead of files. */
  prometheus?: ServerOptions;
  /** How far back to ask it. The design's `window` unless said, which is 30 days unless said. */
  windowMs?: number;
  /** A label to break the figures down by. */
  by?: string;
  /** This guards a pipeline, so checking nothing is an error rather than a warning. */
  gate?: boolean;
}

/** Merges the histograms of many replicas, from files or a Prometheus server, and holds them against the budget. */
export async function fleet(histograms: readonly string[], options: FleetOptions = {}): Promise<FleetReport> {
  checkPromises(options);
  const design = await loadDesign(options.design);
  const request = requestOf(options, design?.flows ?? []);
  const reading = await read(histograms, options, request);
  requireValues(reading, request);
  const measured = chooseMetrics(reading.families, request).flatMap((chosen) => measureMetric(chosen, request));
  requireFigures(measured, request);
  const families = [...reading.families.values()]
    .map((family) => ({
      ...family,
      isPromised: measured.some(({ metric }) => metric.name === family.name && metric.budgetMs !== null),
    }))
    .sort((a, b) => byText(a.name, b.name));
  return {
    version: REPORT_VERSION,
    command: 'fleet',
    design: design?.file ?? null,
    source: { ...reading.source, notes: [...new Set([...reading.source.notes, ...measured.flatMap(notesOn)])] },
    by: request.by,
    metrics: measured.map(({ metric }) => metric),
    ...judge(checkFleet(measured, request), { settings: design?.rules, isGate: options.gate, families }),
  };
}

function requestOf(options: FleetOptions, designed: readonly Flow[]): FleetRequest {
  const { metric, ttftMetric, ttftMs, budgetMs, windowMs, by } = options;
  // With a promise for the first token alone, --metric can only mean the histogram for that.
  const meansTtft = ttftMs !== undefined && budgetMs === undefined && !ttftMetric && /first|ttft/i.test(metric ?? '');
  return {
    ...selectionOf(meansTtft ? { ...options, metric: undefined, ttftMetric: metric } : options),
    designed,
    adjust: (flow) => ({ ...withPromises(flow, options), windowMs: windowMs ?? flow.windowMs }),
    by: by === undefined ? null : parseLabel(by, '--by'),
  };
}

async function read(
  files: readonly string[],
  { prometheus, windowMs }: FleetOptions,
  request: FleetRequest,
): Promise<Reading> {
  if (files.length > 0 === (prometheus !== undefined)) {
    const problem = prometheus
      ? 'files and a server would count the same runs twice'
      : 'there are no histograms to read';
    throw new InputError(problem, 'Give either files, or --prometheus URL.');
  }
  if (prometheus) {
    const { readServer } = await import('../fleet/live/read-server.js');
    const flows = request.designed.length > 0 ? request.designed : [bareFlow(ALL_RUNS)];
    return readServer(
      prometheus,
      request,
      flows.map((flow) => request.adjust(flow).windowMs),
    );
  }
  if (windowMs === undefined) return readHistogramFiles(files, request);
  throw new InputError('--window needs a server: a scrape holds all since its process began', 'Add --prometheus URL.');
}

function notesOn({ metric: { name, role, promise }, layouts }: Measured): string[] {
  const isPerCall = role === 'first-token' && promise && familyOf(name) !== RUN_FIRST_TOKEN.names[0];
  return [
    ...(layouts > 1 ? [`${name} has ${layouts} sets of boundaries, and was merged at those that all share.`] : []),
    ...(timesOneAttempt(name) ? [ONE_ATTEMPT] : []),
    ...(isPerCall
      ? ['A first token is timed from the start of its call; a user also waits for the steps before it.']
      : []),
  ];
}
