import { type CallTable, Kind } from '../../core/call-table.js';
import { copyGroup, type Groups, largestGroup } from '../ordering.js';
import { hasKind } from '../rows/columns.js';
import { Scopes } from './scopes.js';
import { SpanTree } from './span-tree.js';
import { Streams } from './streams.js';
import { Twins } from './twins.js';
import { Wrappers } from './wrappers.js';

/** What the spans of a ledger hold, by row. */
export interface SpanNesting {
  tree: SpanTree;
  scopes: Scopes;
}

/** Leaves one row of the kind `Model` or `Tool` for each attempt that spans record. Null for a ledger without spans. */
export function readSpans(rows: CallTable, runs: Groups): SpanNesting | null {
  if (rows.span === null && rows.source === null && !hasKind(rows, Kind.Agent)) return null;
  const members = new Int32Array(largestGroup(runs.bounds));
  const tree = new SpanTree(rows, members.length);
  const wrappers = new Wrappers(rows, tree);
  const streams = new Streams(rows, tree, wrappers);
  const scopes = new Scopes(rows, tree, wrappers);
  const twins = new Twins(rows, scopes, members.length);
  for (let run = 0; run < runs.bounds.length - 1; run++) {
    const spans = tree.link(members, copyGroup(runs, run, members));
    wrappers.survey(spans);
    scopes.find(spans);
    streams.trim(spans);
    wrappers.unwrap(spans);
    twins.merge(spans);
  }
  scopes.nameCalls();
  return { tree, scopes };
}
