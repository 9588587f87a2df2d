import type { FlowRuns } from '../analysis/flows.js';
import { ALL_RUNS, bareFlow } from '../core/design.js';
import { counted, listed } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { sumOf } from '../core/lists.js';
import { loadDesign } from '../design/load-design.js';
import { LABELS } from '../fleet/conventions.js';
import { ledgerHistograms } from '../fleet/export/histograms.js';
import { boundaryNotice, watchedPromises } from '../fleet/export/watched.js';
import { type SelectionOptions, selectionOf } from '../fleet/selection.js';
import { type FlowOptions, loadFlows } from './load-flows.js';
import { checkPromises, type DesignOptions, type Ledgers, type PromiseOptions, withPromises } from './options.js';

export interface Exported {
  text: string;
  /** What the user should know about it. */
  notes: string[];
  /** The files that were read. */
  inputs: string[];
}

export type ExportRulesOptions = DesignOptions & PromiseOptions & SelectionOptions;
export type ExportHistogramsOptions = DesignOptions & FlowOptions & Pick<SelectionOptions, 'flowLabel'>;

/** Prometheus recording and alerting rules for the promises of a design. */
export async function exportRules(options: ExportRulesOptions = {}): Promise<Exported> {
  checkPromises(options);
  const selection = selectionOf(options);
  const design = await loadDesign(options.design);
  const flows = (design?.flows.length ? design.flows : [bareFlow(ALL_RUNS)]).map((flow) => withPromises(flow, options));
  const watched = watchedPromises(flows, selection);
  if (watched.length === 0) {
    throw new InputError('there is no budget to write rules for', 'Add --budget 8s, or set `budget` in budget.yaml.');
  }
  const unwatched = flows.filter((flow) => !watched.some((one) => one.flow === flow)).map(({ name }) => name);
  const notes = [
    ...watched.flatMap((one) => boundaryNotice(one) ?? []),
    ...(flows.length > 1
      ? [`Flows are told apart by the label ${selection.flowLabel}; --flow-label names another.`]
      : []),
    ...(unwatched.length > 0 ? [`No rules for ${listed(unwatched)}, which promise no time.`] : []),
    ...(design?.file ? [`Design: ${design.file}.`] : []),
  ];
  const { ruleFile } = await import('../fleet/export/rule-file.js');
  return {
    text: ruleFile(watched, selection.match, design?.rules ?? {}, notes),
    notes,
    inputs: design?.file ? [design.file] : [],
  };
}

/** A ledger as Prometheus histograms, which `fleet` can merge with those of other ledgers. */
export async function exportHistograms(ledgers: Ledgers, options: ExportHistogramsOptions = {}): Promise<Exported> {
  const { flowLabel } = selectionOf({ flowLabel: options.flowLabel });
  if (flowLabel !== LABELS.flow && Object.values<string>(LABELS).includes(flowLabel)) {
    throw new InputError(`the label ${flowLabel} has another use`, 'Choose another --flow-label.');
  }
  const design = await loadDesign(options.design);
  const { runs, flows } = await loadFlows(ledgers, options, design);
  const { files, notes } = runs.rows.input;
  const text = ledgerHistograms(flows, flowLabel);
  if (text === '')
    throw new InputError(`no run or call of ${listed(files, 3)} has a latency`, 'Give a ledger with runs that ended.');
  return {
    text,
    notes: [...notes, ...leftOut(flows), ...(design?.file ? [`Design: ${design.file}.`] : [])],
    inputs: design?.file ? [...files, design.file] : files,
  };
}

function leftOut(flows: readonly FlowRuns[]): string[] {
  const cancelled = sumOf(flows, (flow) => flow.cancelled.length);
  return [
    ...(flows.some(({ hasRuns }) => hasRuns)
      ? []
      : ['No row has a run id, so only calls are exported. Name its column with --field run=COLUMN.']),
    ...(cancelled > 0 ? [`Left out ${counted(cancelled, 'cancelled run')}.`] : []),
  ];
}
