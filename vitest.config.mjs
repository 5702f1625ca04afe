import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Short files that run for long. Vitest starts the largest files first, so the run would end waiting for one of these. */
const LONG_RUNNING = /\/(convergence|edges|chaos|fuzz)\.test\.ts$/;

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => Number(LONG_RUNNING.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  test: {
    include: [process.env.BERTH_FREEZE ? 'test/compat/freeze.ts' : 'test/**/*.test.ts'],
    // These download packages, so they have scripts of their own.
    exclude: process.env.BERTH_INSTALL_TESTS
      ? []
      : [
          'test/package/install.test.ts',
          'test/real-agents/**',
          'test/browsers/**',
          'test/powershell/**',
          'test/windows/**',
        ],
    // Only a hung test reaches these: nothing here is timed.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    // A test spends much of its time waiting for another process or a timer.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    // A worker runs many files, and loads their modules once. A test must undo whatever it changes in its own process.
    isolate: false,
    unstubGlobals: true,
    // What is built runs as it is.
    server: { deps: { external: [/\/dist\/client\.js$/] } },
    sequence: { sequencer: LongestFirst },
    globalSetup: ['test/support/programs.ts'],
  },
});
