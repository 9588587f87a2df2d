// A simulated agent that takes changes as findings print them, so that a fix can be applied and the agent run again.
// It shares no code with the product.
import { randomSource } from '../tune/simulated-agent.js';

const UNITS_MS = { ms: 1, s: 1000, m: 60_000 };
export const msOf = (text) => parseFloat(text) * UNITS_MS[/[a-z]+$/.exec(text)[0]];

const SETTERS = {
  timeout: (_, rungs, text) => rungs.map((rung) => Object.assign(rung, { timeoutMs: msOf(text) })),
  retry: (_, rungs, text) => rungs.map((rung) => Object.assign(rung, { retries: Number(text) })),
  hedge: (_, rungs, text) => rungs.map((rung) => Object.assign(rung, { hedgeMs: msOf(text) })),
  speedup: (_, rungs, text) => rungs.map((rung) => Object.assign(rung, { factor: 1 - parseFloat(text) / 100 })),
  skip: (step, rungs) => Object.assign(step, { rungs: step.rungs.filter((rung) => !rungs.includes(rung)) }),
  order(step, _, text) {
    const first = text.split(/,\s*/).map((name) => step.rungs.find(({ provider }) => provider === name));
    step.rungs = [...new Set([...first, ...step.rungs])];
  },
  parallel: (step) => Object.assign(step, { isParallel: true }),
  cap: (step, _, text) => Object.assign(step, { cap: Number(text) }),
};

/** An agent is a list of steps, each with `name`, `kind`, `calls` (the least and the most) and `rungs`. */
export function withChanges(agent, changes) {
  const changed = structuredClone(agent);
  for (const change of changes) {
    const [, verb, name, provider, text] = /^(\S+) ([^\s/]+)(?:\/(\S+))? ?(.*)$/.exec(change);
    const step = changed.find((one) => one.name === name);
    SETTERS[verb](
      step,
      step.rungs.filter((rung) => !provider || rung.provider === provider),
      text,
    );
  }
  return changed;
}

/** Gives the ledger, the true latency of each run, and the share of calls that got an answer. */
export function runAgent(agent, runs, seed) {
  const random = randomSource(seed);
  const rows = [];
  let [calls, answers] = [0, 0];

  function attempt({ provider, ms, hangRate = 0, errorRate = 0, hitRate = 1, factor = 1, timeoutMs }, startMs) {
    const wantedMs = Math.ceil(
      factor * (random.uniform() < hangRate ? 15 * ms : ms) * Math.exp(0.25 * random.normal()),
    );
    const reply = random.uniform() < hitRate ? 'ok' : 'miss';
    const status = random.uniform() < errorRate ? 'error' : reply;
    const ending =
      wantedMs > timeoutMs ? { status: 'timeout', endMs: startMs + timeoutMs } : { status, endMs: startMs + wantedMs };
    return { provider, timeoutMs, startMs, ...ending };
  }

  /** An attempt and its hedge. The one that decides comes last. */
  function hedged(rung, startMs) {
    const first = attempt(rung, startMs);
    if (!(first.endMs > startMs + rung.hedgeMs)) return [first];
    const [early, late] = [first, attempt(rung, startMs + rung.hedgeMs)].sort((a, b) => a.endMs - b.endMs);
    return hasFailed(early) ? [early, late] : [{ ...late, status: 'cancelled', endMs: early.endMs }, early];
  }

  function walk({ rungs }, startMs) {
    const attempts = [];
    for (const rung of rungs) {
      for (let tries = 0; tries <= (rung.retries ?? 0); tries++) {
        attempts.push(...hedged(rung, attempts.at(-1)?.endMs ?? startMs));
        if (!hasFailed(attempts.at(-1))) break;
      }
      if (attempts.at(-1).status === 'ok') break;
    }
    return attempts;
  }

  const latenciesMs = Array.from({ length: runs }, (_, run) => {
    let nowMs = 0;
    for (const step of agent) {
      const [least, most] = step.calls;
      const count = Math.min(step.cap ?? most, least + Math.floor(random.uniform() * (most - least + 1)));
      const fromMs = nowMs;
      for (let i = 0; i < count; i++) {
        const attempts = walk(step, step.isParallel ? fromMs : nowMs);
        nowMs = Math.max(nowMs, attempts.at(-1).endMs);
        calls++;
        if (attempts.at(-1).status === 'ok') answers++;
        for (const { provider, status, timeoutMs, startMs, endMs } of attempts) {
          const times = { start_ms: 600_000 * run + startMs, latency_ms: endMs - startMs, timeout_ms: timeoutMs };
          // An error that gave no reason might be a rate limit, which a replay would wait for.
          const error = status === 'error' ? 'InternalServerError' : undefined;
          rows.push({
            run_id: `r${run}`,
            call_id: `${step.name}${i}`,
            step: step.name,
            kind: step.kind,
            provider,
            status,
            error,
            ...times,
          });
        }
      }
    }
    return nowMs;
  });
  return { rows, latenciesMs, answerRate: answers / calls };
}

const hasFailed = ({ status }) => status === 'error' || status === 'timeout';
