import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: [process.env.BERTH_FREEZE ? 'test/compat/freeze.ts' : 'test/**/*.test.ts'],
    // Only a hung test reaches these: nothing here is timed.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    maxWorkers: 3,
    globalSetup: ['test/support/programs.ts'],
  },
});
