import { expectedMs } from '../../analysis/models/fit-speed.js';
import { ENDINGS } from '../../analysis/rungs.js';
import { isAnswer, Status } from '../../core/call-table.js';
import type { Reply } from '../../design/play-call.js';
import { scatter } from '../../stats/sampling.js';
import { resize, type Tokens, tokensOf } from './models.js';
import type { RecordedFlow } from './recorded-flow.js';
import type { RungPlan } from './step-plan.js';

/** What a replay assumes where the ledger cannot tell: the likeliest, or one end of what could be. */
export type Assumption = 'likely' | 'fast' | 'slow';

/** A timer fires a little early or late, so a timeout this near the recorded one is the same timeout. */
const SAME_TIMEOUT = 1.05;
/** Attempts that timed out well before the rung's timeout were ended by something else, such as the run's deadline. */
const AT_CEILING = 0.9;
/** How much faster or slower a rung may be on the calls that it never saw than on those that another rung missed. */
const BIAS_FACTORS: Record<Assumption, number> = { likely: 1, fast: 1 / 2.5, slow: 2.5 };

type BilledReply = Reply & { costUsd: number };

/** Turns recorded attempts into what a provider would do under a rung's changes, before any new limit cuts it off. */
export class Replies {
  constructor(
    private readonly recorded: RecordedFlow,
    private readonly assumption: Assumption,
  ) {}

  /** The reply to an attempt of `call`, going by the attempt `at`: its own, or one borrowed from another call. */
  of(at: number, call: number, rung: RungPlan, isBiased: boolean): BilledReply {
    const { table } = this.recorded;
    const status: Status = table.status[at];
    const ms = table.attemptMs[at];
    const reply = { ending: ENDINGS[status], ms, firstTokenMs: table.firstTokenOf(at), costUsd: table.costUsd[at] };
    const isOwn = at >= table.firstAttempt[call] && at < table.firstAttempt[call + 1];
    if (table.hasTokens && (!isOwn || rung.changesTokens)) this.fitToRequest(reply, at, call, rung);
    if (status === Status.Timeout) {
      this.outliveTimeout(reply, at, call, rung);
      return reply;
    }
    const factor = rung.timeFactor * (isBiased ? BIAS_FACTORS[this.assumption] : 1);
    reply.ms *= factor;
    if (reply.firstTokenMs !== undefined) reply.firstTokenMs *= factor;
    // An attempt that has become longer meets the timeout that the rung has today.
    const presentMs = Math.max(ms, rung.recorded.limits.timeoutMs ?? Infinity);
    if (rung.timeoutMs === undefined && reply.ms > presentMs) timeOut(reply, presentMs);
    return reply;
  }

  /** Gives an attempt the tokens of the call's own request, as changed, and the speed and price of the model that serves it. */
  private fitToRequest(reply: BilledReply, at: number, call: number, rung: RungPlan): void {
    const { table, flowRuns } = this.recorded;
    const own = tokensOf(flowRuns.runs, table.row[at]);
    const request = at === table.answerOf(call) ? own : (this.requestOf(call) ?? own);
    const from = this.recorded.modelOf(call, at);
    if (!request || !from) return;
    const to = rung.model ?? from;
    const tokens = changed(request, rung);
    if (own && from.fit && to.fit && isAnswer(table.status[at])) {
      resize(reply, { fit: from.fit, tokens: own }, { fit: to.fit, tokens });
    }
    if (!from.priceOf || !to.priceOf) return;
    const listedUsd = from.priceOf(own ?? request);
    if (listedUsd > 0) reply.costUsd *= to.priceOf(tokens) / listedUsd;
    else if (own) reply.costUsd = to.priceOf(tokens);
  }

  /** A timed-out attempt says only "at least this long". Under a longer limit, its end has to be guessed. */
  private outliveTimeout(reply: Reply, at: number, call: number, rung: RungPlan): void {
    const { recorded } = rung;
    const wasSilent = reply.firstTokenMs === undefined && recorded.limits.firstTokenTimeoutMs !== undefined;
    const limitMs = (wasSilent ? rung.firstTokenTimeoutMs : rung.timeoutMs) ?? 0;
    const presentMs = (wasSilent ? recorded.limits.firstTokenTimeoutMs : recorded.limits.timeoutMs) ?? Infinity;
    if (rung.timeFactor < 1 || rung.changesTokens) rung.unknownEnds++;
    if (limitMs <= SAME_TIMEOUT * reply.ms || reply.ms < AT_CEILING * Math.min(presentMs, recorded.ceilingMs)) return;
    rung.raisedTimeouts++;
    reply.ending = scatter(at, -4) * recorded.replies < recorded.answers ? 'answer' : 'miss';
    if (this.assumption === 'fast') return;
    const isUnknown = this.assumption === 'slow' || wasSilent;
    reply.ms = isUnknown ? Infinity : Math.max(reply.ms, this.likelyMs(reply, at, call, rung));
  }

  /** A request whose tokens alone outlast the old timeout was merely long. Of the others, the rung's replies tell. */
  private likelyMs({ ms, firstTokenMs }: Reply, at: number, call: number, rung: RungPlan): number {
    const request = this.recorded.table.hasTokens ? this.requestOf(call) : null;
    const fit = request && (rung.model ?? this.recorded.modelOf(call, at))?.fit;
    const neededMs = fit ? expectedMs(fit, changed(request, rung)) : 0;
    if (neededMs > ms) return neededMs * rung.timeFactor;
    const hadBegun = firstTokenMs !== undefined || neededMs > AT_CEILING * ms;
    return this.recorded.pastTimeoutOf(rung.recorded).msAt(scatter(at, -5), hadBegun) * rung.timeFactor;
  }

  /** A call's tokens are on the attempt that answered it. */
  private requestOf(call: number): Tokens | null {
    const { table, flowRuns } = this.recorded;
    return tokensOf(flowRuns.runs, table.row[table.answerOf(call)]);
  }
}

function changed(tokens: Tokens, { inputFactor, outputFactor }: RungPlan): Tokens {
  return {
    inputTokens: tokens.inputTokens * inputFactor,
    cachedTokens: tokens.cachedTokens * inputFactor,
    outputTokens: tokens.outputTokens * outputFactor,
    reasoningTokens: tokens.reasoningTokens * outputFactor,
  };
}

function timeOut(reply: Reply, atMs: number): void {
  reply.ending = 'timeout';
  reply.ms = atMs;
  if ((reply.firstTokenMs ?? 0) > atMs) reply.firstTokenMs = undefined;
}
