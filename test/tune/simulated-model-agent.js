// A simulated agent whose time goes to its models. Like the other one, it really behaves differently under a change, and
// shares no code with the product.
import { randomSource } from './simulated-agent.js';

/**
 * Each run: `turns` rounds of a short model call (`decide`) and a tool call (`lookup`), and then one long model call (`reply`).
 * An attempt of `reply` may stall before its first token, and one of `lookup` may hang. With `spellRuns`, stalls come in spells
 * of that many runs, in which every attempt stalls. `trialShare` of the `decide` calls go to the model `mini`.
 */
export const MODEL_AGENT = {
  models: {
    grand: { waitMs: 500, tokensPerSecond: 70, msPerInputToken: 0.04, usdPerInput: 3e-6, usdPerOutput: 15e-6 },
    mini: { waitMs: 250, tokensPerSecond: 180, msPerInputToken: 0.015, usdPerInput: 0.4e-6, usdPerOutput: 1.6e-6 },
  },
  turns: [1, 3],
  inputTokens: 12_000,
  outputTokens: 250,
  lookupMs: 300,
  isStreaming: true,
  stallRate: 0,
  stallMs: 20_000,
  spellRuns: 0,
  hangRate: 0,
  hangMs: 15_000,
  trialShare: 0.15,
};

/** `config` may hold `reply` and `lookup`, each with timeoutMs, firstTokenMs, hedgeMs and retries; `reply` also model, outputFactor and inputFactor. */
export function simulateModels(agent, runs, seed, config = {}, keepRows = true) {
  const random = randomSource(seed);
  const totals = { rows: keepRows ? [] : null, costUsd: 0 };
  const played = Array.from({ length: runs }, (_, i) => new Run(agent, config, random, totals, i).play());
  const at = (key, percent) =>
    played.map((run) => run[key]).sort((a, b) => a - b)[Math.ceil((percent * runs) / 100) - 1];
  const [p50, p95, p99] = [50, 95, 99].map((percent) => at('ms', percent));
  return { rows: totals.rows, p50, p95, p99, ttftP95: at('firstTokenMs', 95), costUsd: totals.costUsd / runs };
}

class Run {
  nowMs = 0;
  calls = 0;

  constructor(agent, config, random, totals, index) {
    Object.assign(this, { agent, config, random, totals, index });
  }

  play() {
    const { agent, config, random } = this;
    const [least, most] = agent.turns;
    let input = this.around(agent.inputTokens, 0.5);
    for (let turn = Math.floor(random.between(least, most + 1)); turn > 0; turn--) {
      const [model, output] = [random.uniform() < agent.trialShare ? 'mini' : 'grand', this.around(40, 0.7)];
      this.call('decide', {}, () => this.generate(model, input, output, false));
      const lookup = () => this.around(random.uniform() < agent.hangRate ? agent.hangMs : agent.lookupMs, 0.3);
      if (!this.call('lookup', config.lookup ?? {}, () => ({ ms: lookup(), row: { kind: 'tool' } })))
        return this.result();
      input += this.around(2000, 0.6);
    }
    const { model = 'grand', inputFactor = 1, outputFactor = 1, ...limits } = config.reply ?? {};
    const tokens = [input * inputFactor, this.around(agent.outputTokens, 0.5) * outputFactor].map(Math.round);
    this.call('reply', limits, () => this.generate(model, ...tokens, this.stalls()));
    return this.result();
  }

  result() {
    return { ms: this.nowMs, firstTokenMs: this.firstTokenMs };
  }

  stalls() {
    const { stallRate, spellRuns } = this.agent;
    if (spellRuns === 0 || stallRate === 0) return this.random.uniform() < stallRate;
    return this.index % Math.round(spellRuns / stallRate) < spellRuns;
  }

  generate(model, input_tokens, output_tokens, stalls) {
    const { waitMs, tokensPerSecond, msPerInputToken, usdPerInput, usdPerOutput } = this.agent.models[model];
    const stallMs = stalls ? this.around(this.agent.stallMs, 0.3) : 0;
    const firstMs = this.around(waitMs, 0.3) + this.around(input_tokens * msPerInputToken, 0.1) + stallMs;
    const ms = firstMs + this.around((1000 * output_tokens) / tokensPerSecond, 0.12);
    const cost_usd = input_tokens * usdPerInput + output_tokens * usdPerOutput;
    const answer = { input_tokens, output_tokens };
    return {
      ms,
      firstMs: this.agent.isStreaming ? firstMs : undefined,
      row: { kind: 'model', model, cost_usd },
      answer,
    };
  }

  /** Makes attempts until one answers or the retries run out. Gives whether one answered. */
  call(step, limits, attempt) {
    const { timeoutMs = Infinity, firstTokenMs = Infinity, hedgeMs = Infinity, retries = 0 } = limits;
    const start = (startMs) => {
      const made = attempt();
      const silentMs = made.firstMs ?? made.ms;
      const isSilent = silentMs > Math.min(firstTokenMs, timeoutMs);
      const endMs = startMs + (isSilent ? Math.min(firstTokenMs, timeoutMs) : Math.min(made.ms, timeoutMs));
      const status = isSilent || made.ms > timeoutMs ? 'timeout' : 'ok';
      return { ...made, startMs, endMs, status, givesMs: isSilent ? Infinity : startMs + silentMs };
    };
    const call_id = `c${this.calls++}`;
    for (let left = retries; left >= 0; left--) {
      const pair = [start(this.nowMs)];
      const hedgeAtMs = this.nowMs + hedgeMs;
      if (Math.min(pair[0].givesMs, pair[0].endMs) > hedgeAtMs) pair.push(start(hedgeAtMs));
      const [winner, loser] = pair.toSorted((a, b) => a.givesMs - b.givesMs || b.endMs - a.endMs);
      if (loser && loser.endMs > winner.givesMs) Object.assign(loser, { status: 'cancelled', endMs: winner.givesMs });
      for (const made of pair) this.log(step, call_id, made, made === winner);
      this.nowMs = winner.endMs;
      this.firstTokenMs = winner.givesMs;
      if (winner.status === 'ok') return true;
    }
    return false;
  }

  log(step, call_id, { startMs, endMs, status, firstMs, givesMs, row, answer }, isWinner) {
    const times = { start_ms: this.index * 30_000 + startMs, latency_ms: endMs - startMs };
    const ttft_ms = isWinner && givesMs < Infinity ? firstMs : undefined;
    this.totals.costUsd += row.cost_usd ?? 0;
    this.totals.rows?.push({
      run_id: `r${this.index}`,
      step,
      call_id,
      ...times,
      status,
      ttft_ms,
      ...row,
      ...(status === 'ok' && answer),
    });
  }

  around(median, spread) {
    return Math.ceil(median * Math.exp(spread * this.random.normal()));
  }
}
