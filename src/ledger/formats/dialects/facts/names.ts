import { isObject } from '../../../../core/json.js';
import { decoded, type KindWord, type NeededKeys, type OwnFields, textOf, whole } from '../dialect.js';

/** What one span says about what it is. Each dialect finds these in its own places. */
interface SpanIdentity {
  /** Undefined for a span that its tool does not mark as a call, an agent or an evaluator. */
  kind: KindWord | undefined;
  isRoot: boolean;
  /** The step, unless the user chose one. */
  name: unknown;
  /** The value of `budget.step`. */
  chosenStep?: unknown;
  /** The graph node that the span is, or is in. */
  node?: string;
  /** The name of the agent that the span is. */
  agent?: unknown;
  model?: unknown;
}

/** Sets a row's kind, step, scope, model and rung. What needs the other spans of the trace is left to `runs/`. */
export function addNames(fields: OwnFields, span: SpanIdentity): void {
  const { name, node, model } = span;
  const isNode = node !== undefined && node === name && span.kind === undefined;
  const kind = isNode ? 'agent' : (span.kind ?? 'span');
  const chosenStep = span.chosenStep ?? (kind === 'model' ? node : undefined);
  // A parentless span that is no call stands for its run.
  fields.kind = span.isRoot && (kind === 'span' || kind === 'agent') ? 'run' : kind;
  fields.step = chosenStep ?? name;
  // This is what shows a row to be a tracing tool's span, whose name the user did not choose.
  if (fields.span_id) fields.instrumentation ||= 'spans';
  if (kind === 'agent') fields.scope = chosenStep ?? (isNode ? node : (span.agent ?? node));
  else if (node !== undefined) fields.scope = node;
  if (kind !== 'model') return;
  fields.step_named = chosenStep !== undefined;
  fields.model = model;
  fields.provider = model;
}

/** The nodes of LangGraph's ready-made agents, which are the same in every sub-agent. */
const STOCK_NODE = /^(agent|model|model_request|call_model|tools)$/;

/** The LangGraph node that a span's metadata names. Inside a ready-made sub-agent, it is the node that holds the agent. */
export function graphNode(node: unknown, namespace: unknown): string | undefined {
  const name = textOf(node);
  if (name === '' || name.startsWith('__')) return undefined;
  if (!STOCK_NODE.test(name)) return name;
  // The namespace lists the nodes from the outermost graph inward, as in `researcher:ID|agent:ID`.
  const outerNodes = textOf(namespace)
    .split('|')
    .slice(0, -1)
    .map((level) => level.split(':', 1)[0]);
  return outerNodes.findLast((outer) => !STOCK_NODE.test(outer)) ?? name;
}

/** What is read of a span's metadata. */
export const METADATA_NEEDS: NeededKeys = whole('budget.step langgraph_node langgraph_checkpoint_ns');

const NODE_IN_TEXT = /"langgraph_node":\s*("(?:[^"\\]|\\.){0,200}")/;
const NAMESPACE_IN_TEXT = /"langgraph_checkpoint_ns":\s*("(?:[^"\\]|\\.){0,2000}")/;

/** The same from an object or from its JSON text, which is searched because parsing it for every span is slow. */
export function graphNodeIn(metadata: unknown): string | undefined {
  if (isObject(metadata)) return graphNode(metadata.langgraph_node, metadata.langgraph_checkpoint_ns);
  const text = textOf(metadata);
  const node = decoded(NODE_IN_TEXT.exec(text)?.[1]);
  return graphNode(node, STOCK_NODE.test(textOf(node)) ? decoded(NAMESPACE_IN_TEXT.exec(text)?.[1]) : undefined);
}

/** The first part of a path that belongs to an API rather than to one deployment of it. */
const API_PATH = /^(v\d\w*|api|openai|anthropic|chat|completions|messages|responses|embeddings|models?)$/i;

/** A server's address without what may be secret: no user, password or query, and of the path only a first short word. */
export function addressOf(url: unknown): string {
  const [, host = '', word = ''] =
    /^(?:\w+:\/\/)?(?:[^?#]*@)?([\w.:[\]-]+)(?:\/([a-z][\w-]{0,15})(?=[/?#]|$))?/i.exec(textOf(url)) ?? [];
  return word === '' || API_PATH.test(word) ? host : `${host}/${word}`;
}
