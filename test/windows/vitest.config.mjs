import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/windows/*.test.ts', 'test/platform/{contract,smoke}.test.ts'],
    // Only a hung test reaches these: nothing here is timed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    server: { deps: { external: [/\/dist\/client\.js$/] } },
  },
});
