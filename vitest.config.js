import { defineConfig } from 'vitest/config';

const shared = { setupFiles: ['test/support/seed.ts'], testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/{integration,lab}/**'] } },
      { test: { ...shared, name: 'integration', include: ['test/integration/**/*.test.ts'] } },
      // The lab's agents are timed, so they run one at a time.
      {
        test: { ...shared, name: 'lab', include: ['test/lab/*.test.ts'], fileParallelism: false, testTimeout: 300_000 },
      },
    ],
  },
});
