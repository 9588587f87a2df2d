import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { recordingEnvironment } from '../../src/record/environment.js';
import { chat, otlp } from '../sources/support.js';
import { BIN, budget, budgetJson, folderWith, ROOT } from '../support/cli.js';

const SECRET = 'a prompt that must not be kept';
const hex = (number, digits) => String(number).padStart(digits, '0');

/** A run of `run` seconds: a model call that fails and one that answers, a tool, and a span that is no call. */
function trace(run) {
  const span = (name, from, to, attributes, more) => ({
    traceId: hex(run, 32),
    parentSpanId: hex(1, 16),
    ...{ name, from, to, attributes: { 'input.value': SECRET, ...attributes }, ...more },
  });
  const answer = { 'gen_ai.usage.output_tokens': 10 * run, 'gen_ai.response.finish_reasons': ['stop'] };
  return otlp(
    span('agent', 0, 1000 * run, { tier: run % 2 ? 'free' : 'paid' }, { parentSpanId: '' }),
    span('chat m', 0, 100, chat('m'), { status: { code: 2, message: `429 for ${SECRET}` } }),
    span('chat m', 200, 500, chat('m', answer)),
    span('search', 500, 900, { 'gen_ai.tool.name': 'search' }),
    span('GET https://example.com/find?q=must-not-be-kept', 510, 890, {}),
  );
}

/** The files of an agent that runs `code`, in which `post` sends an export and gives the answer's status. */
const agent = (code) => ({
  'spans.json': JSON.stringify([1, 2, 3].map(trace)),
  'agent.mjs': `import fs from 'node:fs'; import zlib from 'node:zlib'; import { spawn } from 'node:child_process';
    const traces = JSON.parse(fs.readFileSync('spans.json')).map((one) => JSON.stringify(one));
    const post = async (body, headers, path = '/v1/traces') => {
      const options = { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } };
      return (await fetch(process.env.OTEL_EXPORTER_OTLP_ENDPOINT + path, options)).status;
    };
    const postAll = () => Promise.all(traces.map((one) => post(one, { authorization: 'must-not-be-kept' })));
    ${code}`,
});
const words = (...flags) => [
  'record',
  '--ledger',
  'out.jsonl',
  '--json',
  ...flags,
  '--',
  process.execPath,
  'agent.mjs',
];
const record = (code, ...flags) => budget(words(...flags), { files: agent(code) });
const ledgerOf = ({ cwd }) => readFileSync(join(cwd, 'out.jsonl'), 'utf8');
const runsOf = ({ stdout }) => JSON.parse(stdout).flows[0].runs;

/** A process that has ended but that nobody has waited for is not running. */
const isRunning = (pid) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim());

test('the ledger is plain, has no payload, and gives the report that the spans give', () => {
  const flags = ['--budget', '2s', '--by', 'tier'];
  const recorded = record(`console.log('the agent talks'); await postAll();`, ...flags);
  const direct = budgetJson(['analyze', 'spans.json', ...flags], { cwd: recorded.cwd });
  const { flows, findings } = JSON.parse(recorded.stdout);
  const withoutPlaces = (value) => JSON.stringify(value, (key, item) => (key === 'location' ? undefined : item));
  expect(withoutPlaces({ flows, findings })).toBe(
    withoutPlaces({ flows: direct.report.flows, findings: direct.report.findings }),
  );
  expect([recorded.status, flows[0].runs.latencyMs.p50, flows[0].groups.length]).toEqual([1, 2000, 2]);
  expect(recorded.stderr).toMatch(/the agent talks\n(.*\n)*Recorded 15 spans in out.jsonl/);
  expect(ledgerOf(recorded)).not.toMatch(/must.not.be.kept/);
});

test('rows are in the ledger as soon as their export is answered, beside those of the runtime', () => {
  const run = record(`await post(traces[0]);
    console.log('lines', fs.readFileSync(process.env.BUDGET_LEDGER, 'utf8').split('\\n').length - 1);
    fs.appendFileSync(process.env.BUDGET_LEDGER, '{"run_id":"own","step":"s","latency_ms":5}\\n');
    await post(traces[1]);`);
  expect([run.stderr.includes('lines 5'), runsOf(run).count]).toEqual([true, 3]);
});

test('the rows of the runtime are enough, and without --ledger a name is chosen', () => {
  const files = agent(`fs.appendFileSync(process.env.BUDGET_LEDGER, '{"run_id":"own","latency_ms":5}\\n');`);
  const run = budget(['record', '--json', '--', process.execPath, 'agent.mjs'], { files });
  expect(runsOf(run).count).toBe(1);
  expect(readdirSync(run.cwd).filter((name) => /^ledger-.*\.jsonl$/.test(name))).toHaveLength(1);
});

test('bad requests get an error, metrics and logs get thanks, and the recording goes on', () => {
  const run = record(`const gzip = { 'content-encoding': 'gzip' };
    console.log(JSON.stringify([
      await post('{"resourceSpans": ['), await post('[]'), await post('no', gzip),
      await post('\\xff\\xff\\xff', { 'content-type': 'application/x-protobuf' }),
      await post('words', { 'content-type': 'text/plain' }),
      await post(Buffer.alloc(65 << 20)), await post(zlib.gzipSync(Buffer.alloc(65 << 20)), gzip),
      await post('{}', {}, '/other'), await post('{}', {}, '/v1/metrics'), await post('{}', {}, '/v1/logs'),
      await post(zlib.gzipSync(traces[0]), gzip),
    ]));`);
  expect(run.stderr).toContain('[400,400,400,400,415,413,413,404,200,200,200]');
  expect([run.status, runsOf(run).count]).toEqual([0, 1]);
});

test.each([
  ['is cut short', 'traces[1].slice(0, -10)'],
  ['goes to another path', `traces[1], {}, '/'`],
  ['has its spans under other keys', `traces[1].replace('resourceSpans', 'data')`],
])('the spans of an export that %s are counted as lost', (_, request) => {
  const run = record(`await post(traces[0]); await post(${request});`);
  expect([JSON.parse(run.stdout).input.skipped, run.stderr.includes('Refused')]).toEqual([{ invalid: 5 }, true]);
});

test('no name brings the login or query of an address into the ledger', () => {
  const address = 'https://user:must-not-be-kept@example.com/m?key=must-not-be-kept';
  const attributes = chat(address, { 'gen_ai.provider.name': address, 'budget.flow': address });
  const run = record(
    `await post(${JSON.stringify(JSON.stringify(otlp({ name: 'chat', from: 0, to: 5, attributes })))});`,
  );
  expect(JSON.parse(ledgerOf(run)).model).toBe('https://example.com/m');
  expect(ledgerOf(run)).not.toContain('must-not-be-kept');
});

test('an export that is nested without end is refused like any other bad body', () => {
  const run = record(`const value = '{"arrayValue":{"values":['.repeat(50_000) + ']}}'.repeat(50_000);
    console.log('answer', await post('{"resourceSpans":[{"resource":{"attributes":[{"key":"a","value":' + value + '}]}}]}'));
    await postAll();`);
  expect([run.stderr.includes('answer 400'), runsOf(run).count]).toEqual([true, 3]);
});

test('the spans of an export that the command dies in the middle of are counted as lost', () => {
  const run = record(`await post(traces[0]);
    const { request } = await import('node:http');
    const headers = { 'content-type': 'application/json', 'content-length': traces[1].length };
    request(process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, { method: 'POST', headers })
      .write(traces[1].slice(0, -10), () => setTimeout(process.exit, 200, 0));`);
  expect(JSON.parse(run.stdout).input.skipped).toEqual({ invalid: 5 });
});

test('a command that fails is exit 2, and what it sent is kept', () => {
  const run = record('await postAll(); process.exit(3);');
  expect(run).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('exited with 3') });
  expect(budgetJson('analyze out.jsonl', { cwd: run.cwd }).report.flows[0].runs.count).toBe(3);
});

test('without spans it says what to check, and leaves no file', () => {
  const run = record(`const { connect } = await import('node:http2');
    await new Promise((done) => connect(process.env.OTEL_EXPORTER_OTLP_ENDPOINT).on('error', done).on('close', done));`);
  expect(run).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(/tried gRPC.*OpenTelemetry/) });
  expect(existsSync(join(run.cwd, 'out.jsonl'))).toBe(false);
});

test.each([
  [['--baseline', 'missing.jsonl'], {}, 'missing.jsonl'],
  [['--baseline', 'b.jsonl'], { 'b.jsonl': '{"latency_ms":5}' }, 'needs runs'],
  [['--out', 'out.jsonl'], {}, '--out'],
  [['--baseline', 'spans.json', '--out', 'spans.json'], {}, '--out would replace'],
  [['--out', 'agent.mjs/report.html'], {}, 'where a folder should be'],
  [['--out', 'a.html'], { 'a.html/x': '' }, 'is a folder'],
  [['--since', 'lately'], {}, '--since'],
  [['--since', '1h', '--until', '2h'], {}, '--until'],
  [['--where', 'tier'], {}, '--where'],
  [[], { 'budget.yaml': 'flows: 3' }, 'budget.yaml'],
  [[], { 'out.jsonl': 'mine' }, 'never replaces'],
])('a mistake (%#) shows before the command runs', (flags, files, message) => {
  const run = budget(words(...flags), { files: { ...agent(`console.log('it ran')`), ...files } });
  expect([run.status, run.stderr.includes(message), run.stderr.includes('it ran')]).toEqual([2, true, false]);
  if (files['out.jsonl']) expect(ledgerOf(run)).toBe('mine');
});

test('a baseline on standard input is read only once', () => {
  const files = agent('await postAll();');
  const run = budget(words('--baseline', '-'), { files, stdin: files['spans.json'] });
  expect(JSON.parse(run.stdout).baselineInput.used).toBe(15);
});

test('a program that does not exist is named', () => {
  expect(budget('record -- no-such-agent')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`no-such-agent": no such program`),
  });
});

test('it waits for a process that the command left behind to export, and then ends it', () => {
  const run = record(`if (process.argv[2]) {
      process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); setTimeout(postAll, 800);
    } else {
      const child = spawn(process.execPath, ['agent.mjs', 'child'], { stdio: 'ignore' });
      fs.writeFileSync('pid', String(child.pid)); child.unref();
    }`);
  expect([runsOf(run).count, isRunning(readFileSync(join(run.cwd, 'pid'), 'utf8'))]).toEqual([3, false]);
  expect(run.stderr).toContain('left running');
});

test.each(['SIGINT', 'SIGTERM'])('%s is passed on, and the spans that it flushes are kept', async (signal) => {
  const cwd = folderWith(
    agent(`process.on('${signal}', async () => { await postAll(); process.exit(0); });
      setInterval(() => {}, 1000); console.log('ready');`),
  );
  const child = spawn(process.execPath, [BIN, ...words()], { cwd });
  child.stderr.on('data', (text) => String(text).includes('ready') && child.kill(signal));
  const [[stdout], [status]] = await Promise.all([once(child.stdout, 'data'), once(child, 'exit')]);
  expect([status, runsOf({ stdout }).count]).toEqual([0, 3]);
});

test('the command gets no setting of another backend, and no proxy for the receiver', () => {
  const inherited = {
    OTEL_EXPORTER_OTLP_HEADERS: 'key',
    OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: 'https://example.com',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
    OTEL_BSP_SCHEDULE_DELAY: '9',
    NO_PROXY: 'example.com',
  };
  const env = recordingEnvironment(inherited, 'http://127.0.0.1:1', '/l.jsonl');
  expect([env.OTEL_EXPORTER_OTLP_HEADERS, env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT]).toEqual([undefined, undefined]);
  expect(env).toMatchObject({
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
    OTEL_BSP_SCHEDULE_DELAY: '9',
    no_proxy: 'example.com,127.0.0.1',
  });
});

test('100,000 spans from the OpenTelemetry SDK, sent as protobuf in a burst, all arrive', () => {
  const run = record(`const require = (await import('node:module')).createRequire('${pathToFileURL(ROOT)}');
    const { BasicTracerProvider, BatchSpanProcessor } = require('@opentelemetry/sdk-trace-base');
    const { ProtobufTraceSerializer } = require('@opentelemetry/otlp-transformer');
    const { context, trace } = require('@opentelemetry/api');
    const send = (spans) => post(ProtobufTraceSerializer.serializeRequest(spans), { 'content-type': 'application/x-protobuf' });
    const exporter = { export: (spans, done) => send(spans).then(() => done({ code: 0 })), shutdown: async () => {} };
    const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
    const tracer = provider.getTracer('agent');
    for (let i = 0; i < 25_000; i++) {
      const at = (ms) => new Date(1_780_000_000_000 + 1000 * i + ms);
      const root = tracer.startSpan('agent', { startTime: at(0) });
      for (const ms of [0, 100, 200]) {
        const options = { startTime: at(ms), attributes: { 'gen_ai.request.model': 'm' } };
        tracer.startSpan('chat m', options, trace.setSpan(context.active(), root)).end(at(ms + 100));
      }
      root.end(at(300));
    }
    await provider.shutdown();`);
  const { input, flows } = JSON.parse(run.stdout);
  expect([input.used, flows[0].runs.count, flows[0].steps[0].calls]).toEqual([100_000, 25_000, 75_000]);
}, 120_000);
