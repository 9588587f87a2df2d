import type { CallTable } from '../core/call-table.js';
import { listed } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { LedgerSource } from '../core/reading.js';
import { checkColumnsExist, checkFileWithoutCalls, hadCalls } from './fields/complaints.js';
import { columnNotes } from './fields/describe.js';
import type { ColumnOptions } from './fields/field-names.js';
import { BINARY_FORMATS } from './formats/binary/binary-formats.js';
import { findFiles, statsOf } from './sources/files.js';
import { Loader } from './sources/loader.js';
import { toCallTable } from './table/call-table.js';
import { joinDatedModels } from './table/dated-models.js';
import { nameRungsByDeployment } from './table/deployments.js';
import { removeFreeText, showableIds } from './table/labels.js';
import { addLog, emptyLog } from './table/read-log.js';
import { addConditionsOfEvents, chooseRunIds } from './table/run-ids.js';
import type { SizedFile } from './threads/jobs.js';

const EXTENSIONS = [
  'jsonl',
  'ndjson',
  'json',
  'csv',
  'tsv',
  'log',
  ...BINARY_FORMATS.flatMap(({ extensions }) => extensions),
];

/** Reads ledgers into one call table. */
export async function readLedgers(
  sources: readonly LedgerSource[],
  options: ColumnOptions,
  onProgress?: (share: number | null) => void,
): Promise<CallTable> {
  if (sources.length === 0)
    throw new InputError('no ledger was given', 'Name a file, a folder, a glob or - for standard input.');
  const passedOver: string[] = [];
  const paths = sources.filter((source) => typeof source === 'string');
  const lists = sources.filter((source) => typeof source !== 'string');
  const files = [
    ...(await findFiles(paths, EXTENSIONS, passedOver)).map(withSize),
    ...lists.map(({ records, name }, i) => ({ records, name: name ?? (i === 0 ? 'records' : `records ${i + 1}`) })),
  ];
  const loader = new Loader(files, options, onProgress);
  const { chunk } = loader;
  const total = emptyLog();
  const withoutCalls: string[] = [];
  const places: CallTable['files'] = [];
  let firstRow = 0;
  for await (const name of loader.readAll()) {
    places.push({ name, firstRow });
    if (!hadCalls(chunk.log)) {
      checkFileWithoutCalls(name, chunk.log, options, files.length === 1);
      withoutCalls.push(name);
    }
    addLog(total, chunk.log);
    firstRow = chunk.count;
  }
  checkColumnsExist(places[0].name, total, options);
  const runIds = chooseRunIds(chunk, total, options);
  addConditionsOfEvents(chunk, total);
  removeFreeText(chunk);
  const table = toCallTable(chunk, places, total);
  table.run &&= showableIds(table.run);
  table.input.fields.splice(1, 0, ...runIds.columns.map((column) => ({ field: 'run', column, unit: null })));
  table.input.notes = [
    ...(passedOver.length > 0 ? [`Not read, for their extension: ${listed(passedOver, 3)}.`] : []),
    ...(withoutCalls.length > 0
      ? [`${listed(withoutCalls, 3)} ${withoutCalls.length > 1 ? 'have' : 'has'} no calls.`]
      : []),
    ...runIds.notes,
    ...columnNotes(total),
    ...(options.where?.length ? [`Only runs with ${listed(options.where)} count.`] : []),
  ];
  joinDatedModels(table);
  nameRungsByDeployment(table);
  return table;
}

function withSize(path: string): SizedFile {
  const stats = statsOf(path);
  return { path, size: stats.isFile() ? stats.size : Number.NaN };
}
