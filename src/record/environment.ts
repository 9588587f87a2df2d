/** Settings that keep an SDK from dropping spans in a burst or at its exit. The user's own values win. */
const BATCHING = { OTEL_BSP_MAX_QUEUE_SIZE: '131072', OTEL_BSP_SCHEDULE_DELAY: '500' };

/** The command's environment: its exporters point at the receiver, and the runtime at the ledger. */
export function recordingEnvironment(inherited: NodeJS.ProcessEnv, url: string, ledger: string): NodeJS.ProcessEnv {
  // Headers, certificates and the like belong to the user's own backend, and its keys have no business here.
  const kept = Object.entries(inherited).filter(([name]) => !/^OTEL_EXPORTER_OTLP_(?!.*TIMEOUT$)/i.test(name));
  // Python's and Go's exporters would send the spans, prompts and all, to a proxy.
  const unproxied = [inherited.no_proxy || inherited.NO_PROXY, new URL(url).hostname].filter(Boolean);
  const noProxy = unproxied[0] === '*' ? '*' : unproxied.join(',');
  return {
    ...BATCHING,
    ...Object.fromEntries(kept),
    OTEL_TRACES_EXPORTER: 'otlp',
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/v1/traces`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/protobuf',
    NO_PROXY: noProxy,
    no_proxy: noProxy,
    BUDGET_LEDGER: ledger,
  };
}
