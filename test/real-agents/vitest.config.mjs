import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real-agents/*.test.ts'],
    // Only a hung test reaches these: nothing here is timed.
    testTimeout: 600_000,
    hookTimeout: 120_000,
    // An agent takes most of a core while it starts.
    maxWorkers: 2,
    server: { deps: { external: [/\/dist\/client\.js$/] } },
    globalSetup: ['test/real-agents/installation.mjs'],
  },
});
