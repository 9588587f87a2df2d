// A simulated agent that really behaves differently under a change, so that a forecast can be held against a re-run.
// It shares no code with the product.
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';

export function randomSource(seed) {
  const generator = mersenne(seed);
  const uniform = () => uniformFloat64(generator);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal, between: (low, high) => low + (high - low) * uniform() };
}

/**
 * Each run: plan, `searches` walks down a ladder, `fetches` fetches (beside a two-call lookup if `hasBranch`), write.
 * `together` is the log-scale spread of a slowness that all calls of a run share. `hardness` makes the searches that the
 * first rung misses slower on the others by that factor.
 */
export const PLAIN_AGENT = {
  planMs: 700,
  writeMs: 1400,
  fetchMs: 350,
  spread: 0.35,
  gapMs: 10,
  searches: [1, 1],
  fetches: [3, 3],
  hasBranch: false,
  together: 0,
  hardness: 1,
  rungs: [
    { provider: 'free', ms: 400, hitRate: 0.6, hangRate: 0.08, hangMs: 8000, costUsd: 0 },
    { provider: 'paid', ms: 550, hitRate: 1, hangRate: 0, hangMs: 0, costUsd: 0.005 },
  ],
};

/** `config` may hold timeoutsMs (by provider), order (the providers to try), isParallel, writeFactor and mostSearches. */
export function simulate(agent, runs, seed, config = {}, keepRows = true) {
  const random = randomSource(seed);
  const totals = { rows: keepRows ? [] : null, costUsd: 0, calls: 0, answers: 0 };
  const latenciesMs = Array.from({ length: runs }, (_, i) => new Run(agent, config, random, totals, i).play());
  latenciesMs.sort((a, b) => a - b);
  const at = (percent) => latenciesMs[Math.ceil((percent * runs) / 100) - 1];
  const { rows, costUsd, calls, answers } = totals;
  return { rows, p50: at(50), p95: at(95), p99: at(99), costUsd: costUsd / runs, answerRate: answers / calls };
}

class Run {
  constructor(agent, config, random, totals, index) {
    Object.assign(this, { agent, config, random, totals, index });
    this.slowness = Math.exp(agent.together * random.normal());
  }

  play() {
    const { agent, config } = this;
    let nowMs = this.call('plan', 0, this.draw(agent.planMs), { kind: 'model' });
    const searches = Math.min(this.count(agent.searches), config.mostSearches ?? Infinity);
    for (let i = 0; i < searches; i++) nowMs = this.search(nowMs + agent.gapMs, i);
    const fromMs = nowMs + agent.gapMs;
    const ends = [];
    for (let i = this.count(agent.fetches); i > 0; i--) {
      const startMs = config.isParallel || ends.length === 0 ? fromMs : ends.at(-1) + agent.gapMs;
      ends.push(this.call('fetch', startMs, this.draw(agent.fetchMs)));
    }
    if (agent.hasBranch) {
      const lookedUpMs = this.call('lookup', fromMs, this.draw(agent.fetchMs));
      ends.push(this.call('rank', lookedUpMs + agent.gapMs, this.draw(agent.fetchMs)));
    }
    const writeMs = this.draw(agent.writeMs * (config.writeFactor ?? 1));
    return this.call('write', Math.max(...ends) + agent.gapMs, writeMs, { kind: 'model' });
  }

  search(startMs, index) {
    const { agent, config, random, totals } = this;
    const rungs = config.order?.map((name) => agent.rungs.find(({ provider }) => provider === name)) ?? agent.rungs;
    const isHard = random.uniform() >= agent.rungs[0].hitRate;
    let nowMs = startMs;
    totals.calls++;
    for (const rung of rungs) {
      const isFirst = rung === agent.rungs[0];
      const timeoutMs = config.timeoutsMs?.[rung.provider] ?? rung.timeoutMs ?? Infinity;
      for (let turn = 0; turn <= (rung.retries ?? 0); turn++) {
        const hangs = random.uniform() < rung.hangRate;
        const wantedMs = this.draw(hangs ? rung.hangMs : rung.ms * (isHard && !isFirst ? agent.hardness : 1));
        const hits = isFirst ? !isHard : random.uniform() < rung.hitRate;
        const status = wantedMs > timeoutMs ? 'timeout' : hits ? 'ok' : 'miss';
        const more = { provider: rung.provider, status, cost_usd: rung.costUsd, call_id: `s${index}` };
        nowMs = this.log('search', nowMs, Math.min(wantedMs, timeoutMs), more);
        totals.costUsd += rung.costUsd;
        if (status === 'miss') break;
        if (status === 'timeout') continue;
        totals.answers++;
        return nowMs;
      }
    }
    return nowMs;
  }

  call(step, startMs, ms, more) {
    this.totals.calls++;
    this.totals.answers++;
    return this.log(step, startMs, ms, more);
  }

  log(step, startMs, ms, more) {
    const start_ms = this.index * 600_000 + startMs;
    this.totals.rows?.push({ run_id: `r${this.index}`, step, start_ms, latency_ms: ms, ...more });
    return startMs + ms;
  }

  draw(medianMs) {
    return Math.ceil(medianMs * this.slowness * Math.exp(this.agent.spread * this.random.normal()));
  }

  count([least, most]) {
    return least + Math.floor(this.random.uniform() * (most - least + 1));
  }
}
