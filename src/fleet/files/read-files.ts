import { counted } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { readJsonRecords } from '../../ledger/formats/json-records.js';
import { displayName, openBytes, peek } from '../../ledger/sources/bytes.js';
import { findFiles } from '../../ledger/sources/files.js';
import { COUNTERS, isCountedBeside } from '../conventions.js';
import { type Matcher, predicateOf } from '../matcher.js';
import { overflowMatchers, type Selection } from '../selection.js';
import type { Reading, Series } from '../series.js';
import { readOtlpMetrics } from './otlp-metrics.js';
import { readScrapes } from './scrape.js';
import { Snapshots } from './snapshots.js';

const EXTENSIONS = ['prom', 'om', 'metrics', 'txt', 'json', 'jsonl', 'ndjson'];
/** A sample with a dotted name starts with a brace too, but no colon follows its first string. */
const JSON_START = /^\s*(\[|\{\s*("[^"]*"\s*:|\}))/;

/** Reads scrapes and OTLP/JSON metrics from files, folders, globs or standard input. */
export async function readHistogramFiles(patterns: readonly string[], selection: Selection): Promise<Reading> {
  const files = await findFiles(patterns, EXTENSIONS);
  const snapshots = new Snapshots(selection);
  const formats = new Set<string>();
  for (const file of files) {
    const { head, blocks } = await peek(openBytes(file), 256);
    const isJson = JSON_START.test(head.toString('utf8', 0, 256));
    if (head.length < 256 && head.toString().trim() === '') {
      const fix = 'Take the scrape again, or leave the file out if that replica is gone.';
      throw new InputError('is empty, so the runs of a replica are unknown', fix, { file: displayName(file) });
    }
    formats.add(isJson ? 'OTLP/JSON' : 'Prometheus text');
    await (isJson ? readExports : readScrapes)(blocks, displayName(file), snapshots);
  }
  const families = snapshots.finish();
  for (const family of families.values()) {
    family.overflow = matching(family.series, overflowMatchers(selection.match));
    family.series = matching(family.series, selection.match);
  }
  const counts = COUNTERS.flatMap((name) => families.get(name)?.series ?? []);
  for (const name of COUNTERS) families.delete(name);
  for (const [key, family] of families) if (isCountedBeside(key)) family.unmeasured = () => counts;
  const { superseded } = snapshots;
  const notes = superseded > 0 ? [`Left out ${counted(superseded, 'earlier snapshot')} of the same series.`] : [];
  const source = { files, formats: [...formats].sort(), prometheus: null, window: null, notes };
  return { families, names: [...snapshots.names].sort(), source };
}

function matching(series: Series[], matchers: Matcher[]): Series[] {
  const predicates = matchers.map(predicateOf);
  return series.filter(({ labels }) => predicates.every((matches) => matches(labels)));
}

async function readExports(blocks: AsyncIterable<Buffer>, file: string, snapshots: Snapshots): Promise<void> {
  let hasMetrics = false;
  await readJsonRecords(blocks, file, (record, line) => {
    try {
      hasMetrics = readOtlpMetrics(record, snapshots) || hasMetrics;
    } catch (error) {
      throw error instanceof InputError ? error.at({ file, line }) : error;
    }
  });
  const fix = 'For a ledger or traces, use `budget analyze`, or `budget export histograms` first.';
  if (!hasMetrics) throw new InputError('holds no OTLP metrics: no record has resourceMetrics', fix, { file });
}
