import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { folderWith } from '../../support/cli.js';

/** Throws where promtool is missing: these tests are never skipped. */
export function promtool(args, { cwd = undefined, stdin = undefined } = {}) {
  const { error, status, stdout, stderr } = spawnSync('promtool', args, { cwd, input: stdin, encoding: 'utf8' });
  if (error) throw error;
  return { status, output: stdout + stderr };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A Prometheus on loopback for one test, that scrapes `targets` and starts with the OpenMetrics text `history`. */
export async function startPrometheus({ targets = [], history = '' }) {
  const config = {
    global: { scrape_interval: '500ms' },
    scrape_configs: [{ job_name: 'agent', static_configs: [{ targets }] }],
  };
  const cwd = folderWith({ 'prometheus.yml': JSON.stringify(config), 'history.om': `${history}# EOF\n` });
  if (history) {
    const { status, output } = promtool(['tsdb', 'create-blocks-from', 'openmetrics', 'history.om', 'data'], { cwd });
    if (status !== 0) throw new Error(output);
  }
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    `--web.listen-address=${address}`,
    '--config.file=prometheus.yml',
    `--storage.tsdb.path=${join(cwd, 'data')}`,
    '--storage.tsdb.retention.time=100y',
  ];
  const child = spawn('prometheus', flags, { cwd, stdio: ['ignore', 'ignore', 'pipe'] });
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  // Its own log, rather than an answer on the port, shows that it is this process that listens there.
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  await vi.waitUntil(() => log.includes('Server is ready'), { timeout: 60_000 });
  const url = `http://${address}`;
  const query = async (text, time) => {
    const answer = await fetch(`${url}/api/v1/query?${new URLSearchParams({ query: text, ...(time && { time }) })}`);
    return Number((await answer.json()).data.result[0]?.value[1]);
  };
  return { url, query };
}
