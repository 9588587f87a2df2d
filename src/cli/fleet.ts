import { type Command, Option } from 'commander';
import type { SelectionOptions } from '../api/fleet.js';
import { InputError } from '../core/input-error.js';
import { UNIT_NAMES } from '../core/reading.js';
import {
  budgetOption,
  designOption,
  durationOption,
  examples,
  type PromiseFlags,
  percentileOption,
  promiseOptions,
  repeatedOption,
  ttftOption,
} from './options.js';
import { addOutputFlags, emit, isGate, type OutputFlags } from './output.js';

interface FleetFlags extends PromiseFlags, SelectionOptions, OutputFlags {
  by?: string;
  prometheus?: string;
  window?: number;
  at?: string;
  timeout?: number;
}

const ENVIRONMENT = `
Environment, for --prometheus:
  BUDGET_PROMETHEUS_TOKEN    a bearer token
  BUDGET_PROMETHEUS_HEADERS  extra headers like "X-Scope-OrgID: team", one a line`;

export function fleetCommand(program: Command): void {
  const command = program
    .command('fleet')
    .summary('merge the histograms of replicas, from files or Prometheus')
    .description('Add up the latency histograms of many replicas, and hold them against the budget.')
    .argument('[histograms...]', 'Prometheus text or OTLP/JSON metrics: files, folders, globs, or -')
    .addOption(budgetOption())
    .addOption(percentileOption())
    .addOption(ttftOption())
    .addOption(designOption())
    .option('--by <label>', 'break the figures down by a label');
  addSelectionFlags(command)
    .optionsGroup('Asking a server:')
    .option('--prometheus <url>', 'of Prometheus, Thanos or Mimir, instead of files')
    .addOption(durationOption('--window', "how far back to look (default: the design's, or 30d)"))
    .option('--at <time>', 'where the windows end, like 2026-06-01T12:00Z (default: now)')
    .addOption(durationOption('--timeout', 'for each request (default: 30s)'))
    .addHelpText('after', ENVIRONMENT)
    .addHelpText(
      'after',
      examples([
        ['Does the whole fleet hold 8 s at p95?', 'fleet scrapes/ --budget 8s'],
        ['Watch production by budget.yaml', 'fleet --prometheus http://prometheus:9090'],
        ['A histogram of your own, by model', 'fleet *.prom --metric vllm:e2e_request_latency_seconds --by model_name'],
      ]),
    )
    .action(run);
  addOutputFlags(command);
}

export function flowLabelOption(): Option {
  return new Option('--flow-label <label>', "the label that holds a flow's name (default: flow)");
}

/** Adds the flags that say which series stand for the runs. */
export function addSelectionFlags(command: Command): Command {
  return command
    .optionsGroup('Choosing series:')
    .option('--metric <name>', 'the histogram of whole runs (default: the GenAI one)')
    .option('--ttft-metric <name>', 'the histogram of first tokens (default: the GenAI one)')
    .addOption(new Option('--unit <unit>', 'of a metric that names none').choices(UNIT_NAMES))
    .addOption(repeatedOption('--match <matcher>', 'only these series, like job=agent'))
    .option('--cancelled <matcher>', 'the runs to leave out, like status=cancelled, or none (default: by error_type)')
    .addOption(flowLabelOption());
}

async function run(histograms: string[], flags: FleetFlags): Promise<void> {
  const { fleet } = await import('../api/fleet.js');
  const { prometheus: url, at, timeout: timeoutMs } = flags;
  if (url === undefined && (at ?? timeoutMs) !== undefined) {
    throw new InputError('--at and --timeout are for a server', 'Add --prometheus URL, or leave them out.');
  }
  const { BUDGET_PROMETHEUS_TOKEN: token, BUDGET_PROMETHEUS_HEADERS: headers } = process.env;
  const report = await fleet(histograms, {
    ...flags,
    ...promiseOptions(flags),
    windowMs: flags.window,
    prometheus: url === undefined ? undefined : { url, at, timeoutMs, token, headers: headers?.split('\n') },
    gate: isGate(flags),
  });
  await emit(report, flags, [...report.source.files, report.design]);
}
