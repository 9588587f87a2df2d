/**
 * The fields of a ledger. The names that are recognised, the columns of the call table, `--field`, the design file's
 * `ledger.fields` and what one row inherits from another all follow from this table.
 */

/** Facts about a row, as bits of the call table's `marks`. */
export enum Mark {
  /** The reply came from a cache. */
  CacheHit = 1,
  RateLimited = 2,
  /** It has a finish reason, so the model ended its reply. */
  Finished = 4,
  /** Its trace is known to lack spans. */
  Cut = 8,
  /** It had started and not ended when it was logged. */
  Running = 16,
  /** The user named its step, so no other name may take its place. */
  StepNamed = 32,
  /** Its cancellation is known only from an error such as `AbortError`, which a deadline raises too. */
  Aborted = 64,
  /** It failed and says why, in more than a bare `error` or `false`. */
  ErrorReason = 128,
  /** It is the attempt that answered, from a log that leaves out the attempts before it. */
  AnswerOnly = 256,
  /** Its error only stopped the run to wait for a person, so it answered, whatever its status says. */
  Interrupted = 512,
  /** It looks like a call, but its latency is empty. */
  Blank = 1024,
  /** The provider refused the request itself, so the same request would fail again. */
  Rejected = 2048,
  /** It has no latency, and little but its name suggests a call, so it may be another event. */
  NameOnly = 4096,
}

export interface FieldSpec {
  /** A `label` is one of few names, an `id` one of many. A `word` tells the row's kind or status. */
  holds: 'duration' | 'instant' | 'price' | 'count' | 'id' | 'label' | 'word' | 'flag' | 'bits';
  /** What ledgers call it, best first, in lower case and without separators or unit. */
  names: string;
  /** The column of the call table that it fills. */
  column?: string;
  /** The mark that a flag sets. */
  mark?: Mark;
  /** The fields that fill its column where it has no value. */
  otherwise?: readonly string[];
  /** A count that is part of this one. */
  includes?: string;
  /** A row takes it from the `run` that holds the row, or from the model span that is its `wrapper`. */
  inheritedFrom?: 'run' | 'wrapper';
  /** It only helps to work out another field, so `--field` does not offer it. */
  isAuxiliary?: true;
}

const TABLE = {
  latency: {
    holds: 'duration',
    names: `latency duration elapsed endtoendlatency e2elatency totallatency totalduration requestlatency requestduration
      elapsedtime responsetime totaltime walltime executiontime took e2e time total latencytotal durationtotal`,
  },
  run: {
    holds: 'id',
    column: 'run',
    names: 'runid traceid taskid task run sessionid conversationid',
    inheritedFrom: 'run',
  },
  /** Where each call has a run id of its own, as in LangChain, the id of the one above it. */
  parentRun: { holds: 'id', names: 'parentrunid', isAuxiliary: true },
  step: {
    holds: 'label',
    column: 'step',
    names: 'step stepname tool toolname name operation stage',
    otherwise: ['model', 'provider'],
  },
  tool: { holds: 'label', names: 'tool toolname', isAuxiliary: true },
  kind: { holds: 'word', names: 'kind spankind calltype type' },
  provider: { holds: 'label', column: 'provider', names: 'provider providerused', otherwise: ['model'] },
  model: { holds: 'label', column: 'model', names: 'model modelid modelname', inheritedFrom: 'wrapper' },
  deployment: { holds: 'label', column: 'deployment', names: 'deployment', inheritedFrom: 'wrapper' },
  scope: { holds: 'label', column: 'scope', names: 'scope subagent langgraphnode' },
  flow: { holds: 'label', column: 'flow', names: 'flow', inheritedFrom: 'run' },
  /** The column of `--by`. */
  group: { holds: 'label', column: 'group', names: '', inheritedFrom: 'run', isAuxiliary: true },
  /** The library that wrote a span. */
  source: { holds: 'label', column: 'source', names: 'instrumentation', isAuxiliary: true },
  call: { holds: 'id', column: 'call', names: 'callid' },
  span: { holds: 'id', column: 'span', names: 'spanid' },
  parent: { holds: 'id', column: 'parent', names: 'parentid parentspanid' },

  start: {
    holds: 'instant',
    column: 'startMs',
    names: 'start starttime startedat starttimestamp startts started begin',
  },
  end: {
    holds: 'instant',
    column: 'endMs',
    names: 'end endtime endtimestamp completedat endedat finishedat endts ended',
  },
  timestamp: { holds: 'instant', names: 'ts timestamp createdat time datetime' },
  ttft: {
    holds: 'duration',
    column: 'ttftMs',
    names: 'ttft timetofirsttoken firsttoken latencyttft',
    inheritedFrom: 'wrapper',
  },
  firstToken: { holds: 'instant', names: 'firsttokentime firsttokenat', isAuxiliary: true },
  timeout: { holds: 'duration', column: 'timeoutMs', names: 'timeout' },
  cost: {
    holds: 'price',
    column: 'costUsd',
    names: 'costusd estcostusd estimatedcostusd cost totalcostusd totalcost',
    inheritedFrom: 'wrapper',
  },

  status: { holds: 'word', names: 'status outcome statuscode httpstatus httpstatuscode httpcode' },
  success: { holds: 'word', names: 'success ok succeeded issuccess', isAuxiliary: true },
  hits: { holds: 'word', names: 'won hits results resultcount numresults', isAuxiliary: true },
  error: { holds: 'word', names: 'error errorcode errortype errorkind errormessage errormsg exception iserror failed' },
  timedOut: { holds: 'word', names: 'timedout', isAuxiliary: true },
  timeoutFlag: { holds: 'word', names: 'timeout', isAuxiliary: true },
  cancelled: { holds: 'word', names: 'cancelled canceled aborted', isAuxiliary: true },
  finish_reason: { holds: 'word', names: 'finishreason stopreason donereason finishreasons' },
  cache_hit: {
    holds: 'flag',
    mark: Mark.CacheHit,
    names: 'cachehit cached fromcache iscached iscachehit wascached servedfromcache cachestatus xcache cache',
  },
  rate_limited: { holds: 'flag', mark: Mark.RateLimited, names: 'ratelimited throttled' },
  trace_cut: { holds: 'flag', mark: Mark.Cut, names: 'tracecut', isAuxiliary: true },
  answer_only: { holds: 'flag', mark: Mark.AnswerOnly, names: 'answeronly', isAuxiliary: true },
  step_named: { holds: 'flag', mark: Mark.StepNamed, names: 'stepnamed', isAuxiliary: true },

  input_tokens: {
    holds: 'count',
    column: 'inputTokens',
    names: `inputtokens prompttokens tokensin tokensinput tokensprompt intokens inputtokencount prompttokencount
      numinputtokens numberinputtokens numprompttokens promptevalcount tokencountprompt usageinput usagedetailsinput`,
    includes: 'cached_tokens',
    inheritedFrom: 'wrapper',
  },
  output_tokens: {
    holds: 'count',
    column: 'outputTokens',
    names: `outputtokens completiontokens tokensout tokensoutput tokenscompletion outtokens outputtokencount
      completiontokencount candidatestokencount generatedtokens responsetokens numoutputtokens numberoutputtokens
      numcompletiontokens evalcount tokencountcompletion usageoutput usagedetailsoutput`,
    includes: 'reasoning_tokens',
    inheritedFrom: 'wrapper',
  },
  cached_tokens: {
    holds: 'count',
    column: 'cachedTokens',
    names: `cachedtokens cachedinputtokens cachereadinputtokens cachereadtokens inputcachedtokens cachedprompttokens
      promptcachehittokens cachedcontenttokencount tokenscached tokenscacheread detailscacheread tokendetailscacheread
      inputtokendetailscacheread prompttokendetailscacheread promptdetailscacheread promptdetailscacheinput`,
    inheritedFrom: 'wrapper',
  },
  cacheWrites: {
    holds: 'count',
    names: 'cachecreationinputtokens cachewriteinputtokens cachecreationtokens cachewritetokens',
    isAuxiliary: true,
  },
  reasoning_tokens: {
    holds: 'count',
    column: 'reasoningTokens',
    names: `reasoningtokens reasoningoutputtokens outputreasoningtokens thinkingtokens thoughtstokencount tokensreasoning
      outputtokendetailsreasoning completiontokendetailsreasoning completiondetailsreasoning usagedetailsoutputreasoning`,
    inheritedFrom: 'wrapper',
  },
  /** The conditions of `--where` whose value the row has, as bits. */
  where: { holds: 'bits', column: 'conditionsMet', names: '', isAuxiliary: true },
  /** A logger's own row, which says how many rows it lost. */
  dropped_rows: { holds: 'count', names: 'droppedrows', isAuxiliary: true },
} as const satisfies Record<string, FieldSpec>;

export type Field = keyof typeof TABLE;
type ColumnOf<Spec> = Extract<(typeof TABLE)[Field], Spec & { column: string }>['column'];

/** The fields that `--field` can point at a column. */
export type FieldName = { [Name in Field]: (typeof TABLE)[Name] extends { isAuxiliary: true } ? never : Name }[Field];
export type TextColumnName = ColumnOf<{ holds: 'id' | 'label' }>;
export type NumberColumnName = Exclude<ColumnOf<unknown>, TextColumnName>;

export const FIELDS: Readonly<Record<Field, FieldSpec>> = TABLE;

/** The fields that pass a test, in the table's order. */
export function fieldsWhere(test: (spec: FieldSpec) => unknown): Field[] {
  return (Object.keys(FIELDS) as Field[]).filter((field) => test(FIELDS[field]));
}

export const ALL_FIELDS: readonly Field[] = fieldsWhere(() => true);

/** The fields of one sort that fill a column of the call table. */
export function fieldsWithColumn(holds: FieldSpec['holds']): Field[] {
  return fieldsWhere((spec) => spec.holds === holds && spec.column);
}

const holdsText = ({ holds }: FieldSpec): boolean => holds === 'id' || holds === 'label';
const columnsWhere = (test: (spec: FieldSpec) => boolean): string[] =>
  fieldsWhere(test).flatMap((field) => FIELDS[field].column ?? []);

export const FIELD_NAMES = fieldsWhere((spec) => !spec.isAuxiliary) as readonly FieldName[];
export const TEXT_COLUMNS = columnsWhere(holdsText) as readonly TextColumnName[];
export const NUMBER_COLUMNS = columnsWhere((spec) => !holdsText(spec)) as readonly NumberColumnName[];

/** The field that a user means. `run_id` and `latency_ms` are what the ledger calls its fields, so people type those too. */
export function fieldNamed(name: string): FieldName | undefined {
  const plain = name.toLowerCase().replace(/_(id|ms|usd)$/, '');
  return FIELD_NAMES.find((field) => field === plain);
}

/**
 * The columns in which a model call takes what it lacks from a model span that wraps it, or that records it again.
 * `amounts` are its price and tokens. Its first token is not among them, since that depends on when each span started.
 */
export const WRAPPER_COLUMNS: { texts: readonly TextColumnName[]; amounts: readonly NumberColumnName[] } = {
  texts: columnsWhere((spec) => spec.inheritedFrom === 'wrapper' && holdsText(spec)) as TextColumnName[],
  amounts: columnsWhere(
    (spec) => spec.inheritedFrom === 'wrapper' && !holdsText(spec) && spec.holds !== 'duration',
  ) as NumberColumnName[],
};
