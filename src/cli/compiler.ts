import type { LedgerOptions } from '../api/options.js';

type OnProgress = NonNullable<LedgerOptions['onProgress']>;

/** How much bytecode a function runs before V8 asks whether to optimise it: Node 20's own figure, and ours. */
const [USUAL_BUDGET, PATIENT_BUDGET] = [67_584, 400_000];
/** A first block is 256 KiB, so this is a ledger of up to 2 MiB. */
const SMALL_SHARE = 1 / 8;

/**
 * On a small ledger Node 20 optimises code that is about to end, and with two cores its compiler threads hold up the
 * work by a tenth. So once the first block shows the ledger to be small, it is told to wait longer.
 */
export async function withPatientCompiler<Result>(
  onProgress: OnProgress,
  work: (onProgress: OnProgress) => Promise<Result>,
): Promise<Result> {
  let isSmall: boolean | undefined;
  try {
    return await work((share) => {
      onProgress(share);
      if (isSmall !== undefined) return;
      isSmall = process.version.startsWith('v20.') && share !== null && share >= SMALL_SHARE && share < 1;
      if (isSmall) setBudget(PATIENT_BUDGET);
    });
  } finally {
    // Stored bytecode is accepted only under the flags that it was made with.
    if (isSmall) setBudget(USUAL_BUDGET);
  }
}

function setBudget(bytecodes: number): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(`--interrupt-budget=${bytecodes}`);
}
