import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { startProvider } from './provider.js';

const LAB = fileURLToPath(new URL('..', import.meta.url));
const ROOT = join(LAB, '../..');
const PROGRAMS = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'agent-latency-budget-lab/bin');

/** An agent gets these variables and no others, so that no real key, address or upload setting can reach it. */
const environment = (url, home) => ({
  PATH: PROGRAMS,
  HOME: home,
  OPENAI_API_KEY: 'not-a-key',
  OPENAI_BASE_URL: `${url}/v1`,
  SEARCH_URL: `${url}/search`,
  OTEL_EXPORTER_OTLP_ENDPOINT: url,
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
  LITELLM_MODE: 'PRODUCTION',
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
  LITELLM_LOCAL_BLOG_POSTS: 'True',
  LITELLM_LOCAL_POLICY_TEMPLATES: 'True',
  HF_HUB_OFFLINE: '1',
  HF_HUB_DISABLE_TELEMETRY: '1',
  DO_NOT_TRACK: '1',
});

/** A copy of the agents in a folder of its own, as a user's project would be. */
class Project {
  constructor(files = {}) {
    if (!existsSync(join(PROGRAMS, 'python')) || !existsSync(join(LAB, 'node_modules')))
      throw new Error('The lab is not installed. Run test/lab/install.');
    this.home = mkdtempSync(join(tmpdir(), 'budget-lab-'));
    this.folder = join(this.home, 'project');
    cpSync(join(LAB, 'agents'), this.folder, { recursive: true });
    mkdirSync(join(this.folder, 'node_modules'));
    symlinkSync(join(LAB, 'node_modules'), join(this.home, 'node_modules'));
    symlinkSync(ROOT, join(this.folder, 'node_modules/agent-latency-budget'));
    for (const [name, text] of Object.entries({ 'package.json': '{ "type": "module" }', ...files }))
      this.write(name, text);
  }

  read(name) {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  write(name, text) {
    writeFileSync(join(this.folder, name), text);
  }

  remove() {
    rmSync(this.home, { recursive: true, force: true });
  }

  /** Runs `budget` and gives its JSON report, with its exit code. */
  budget([command, ...args], env = {}) {
    const words = [join(ROOT, 'bin/budget.js'), command, '--json', ...args];
    return new Promise((resolve, reject) => {
      execFile(process.execPath, words, { cwd: this.folder, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
        if (error && error.code !== 1) reject(new Error(`budget ${command} failed:\n${stderr}`));
        else resolve({ ...JSON.parse(stdout), exitCode: error ? 1 : 0 });
      });
    });
  }

  /** Runs an agent under `budget record`. Gives the report, and the truth: the stopwatch and what the mock was asked. */
  async record(agent, { runs, behave, ledger = 'ledger.jsonl', flags = [] }) {
    const provider = await startProvider(behave);
    const [program, stopwatch] = agent.endsWith('.py') ? ['python', 'stopwatch.py'] : ['node', 'stopwatch.js'];
    const command = [join(PROGRAMS, program), join(LAB, 'support', stopwatch), agent, String(runs)];
    try {
      const args = ['record', '--ledger', ledger, ...flags, '--', ...command];
      const report = await this.budget(args, environment(provider.url, this.home));
      return { report, stopwatch: JSON.parse(this.read('stopwatch.json')), requests: provider.requests };
    } finally {
      provider.stop();
    }
  }
}

/** A project that goes away after the test. With KEEP_LAB set, it stays, and its path is printed. */
export function newProject(files) {
  const project = new Project(files);
  onTestFinished(() => (process.env.KEEP_LAB ? console.log(project.folder) : project.remove()));
  return project;
}

/** The stopwatch's time at rank ⌈p·n⌉. */
export function percentileMs(stopwatch, percent) {
  return stopwatch.map(({ ms }) => ms).sort((a, b) => a - b)[Math.ceil((percent * stopwatch.length) / 100) - 1];
}
