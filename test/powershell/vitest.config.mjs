import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/powershell/*.test.ts'],
    // Only a hung test reaches these: nothing here is timed.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    server: { deps: { external: [/\/dist\/client\.js$/] } },
    globalSetup: ['test/powershell/installation.ts'],
  },
});
