import { quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { type Change, collide } from '../changes/change.js';
import { changesIn } from '../changes/text.js';
import type { Forecaster } from '../forecaster.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { Restriction } from '../search/options.js';
import { refusalOf, SharedSettings } from './places.js';

/** A shared setting may add this share to another flow's percentile or cost. */
const TOLERATED = 0.02;

/** Keeps `--write` to what the files can carry out, and to forecasts of all that would then change. */
export class Writable {
  private readonly shared: SharedSettings;

  constructor(private readonly forecasters: ReadonlyMap<RecordedFlow, Forecaster>) {
    this.shared = new SharedSettings([...forecasters.keys()]);
  }

  /** Unasked, advice must be writable, repeat no tool, and do no harm to another flow that shares its settings. */
  restrictionOf(flow: RecordedFlow): Restriction {
    return {
      mayRepeatTools: false,
      allows: (changes) =>
        changes.every((change) => refusalOf(flow, change) === null) &&
        !this.shared.repeatsTool(flow, changes) &&
        this.sparesOthers(flow, changes),
      widen: (changes) => withOthers(changes, this.impliedIn(flow, flow, changes)),
    };
  }

  /** A flow's part of the changes that were asked for, with those that they imply. Refuses what cannot be written. */
  tried(flow: RecordedFlow, asked: readonly Change[]): Change[] {
    const own = changesIn(flow, asked);
    for (const change of own) {
      const refusal = refusalOf(flow, change);
      if (!refusal) continue;
      const [text] = this.forecasters.get(flow)?.print([change]) ?? [];
      throw new InputError(
        `--write cannot write ${quote(text)}: ${refusal.problem}`,
        `${refusal.fix} Nothing was written.`,
      );
    }
    const implied = [...this.forecasters.keys()].flatMap((from) => this.impliedIn(flow, from, changesIn(from, asked)));
    return withOthers(own, implied);
  }

  private impliedIn(flow: RecordedFlow, from: RecordedFlow, changes: readonly Change[]): Change[] {
    return this.shared.implied(from, changes).flatMap((implied) => (implied.flow === flow ? implied.change : []));
  }

  private sparesOthers(flow: RecordedFlow, changes: readonly Change[]): boolean {
    const others = new Set(this.shared.implied(flow, changes).map((implied) => implied.flow));
    return [...this.forecasters].every(([other, forecaster]) => {
      if (other === flow || !others.has(other)) return true;
      const implied = this.impliedIn(other, flow, changes);
      if (forecaster.skipsAll(implied)) return false;
      const { lostAnswers, gainMs, after, caveats, isWeak } = forecaster.forecast(implied);
      const isSlower = -(gainMs ?? 0) > TOLERATED * (after.percentileMs ?? 0);
      const isDearer = (after.costUsd ?? 0) > (1 + TOLERATED) * (forecaster.before.costUsd ?? 0);
      const isWorse =
        after.obstacle !== forecaster.before.obstacle ||
        (after.verdict === 'over' && forecaster.before.verdict !== 'over');
      return (
        lostAnswers === 0 &&
        !isSlower &&
        !isDearer &&
        !isWorse &&
        !isWeak &&
        !caveats.some(({ kind }) => kind === 'side-effects')
      );
    });
  }
}

function withOthers(changes: readonly Change[], others: readonly Change[]): Change[] {
  return [...changes, ...others].filter((change, i, all) => all.findIndex((other) => collide(change, other)) === i);
}
