// One daemon and keeper for all the tests of a file, since starting them costs more than most tests do. Each test has its
// own HOME, the default settings, an empty journal, and no terminals, grants or minted tokens. Events, recordings and
// profiles carry over: a test that needs none uses `isolatedTest`.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { test as base } from 'vitest';
import { connect } from '../../dist/client.js';
import { Home } from './home.ts';

export { test as isolatedTest } from './home.ts';

async function removeUnlessGone(client, id) {
  try {
    await client.kill(id);
    await client.remove(id);
  } catch (error) {
    if (error.code !== 'terminal_not_found') throw error;
  }
}

class SharedHome extends Home {
  /** Ends this test's terminals, and leaves the daemon. */
  async stop() {
    rmSync(join(this.dir, 'config.toml'), { force: true });
    for (const { id, type } of await this.client.tokens()) if (type === 'bearer') await this.client.revokeToken(id);
    for (const { id } of await this.client.grants()) await this.client.revokeGrant(id);
    // Finished execs are in no list, and replay would write their rows again.
    const ids = this.withDatabase((database) => database.prepare('SELECT id FROM terminals').all());
    const everywhere = connect({ home: this.dir, allProfiles: true });
    await Promise.all(ids.map(({ id }) => removeUnlessGone(everywhere, id)));
    // berth itself never deletes a row.
    this.withDatabase((database) =>
      database.exec("DELETE FROM journal; INSERT INTO journal_text (journal_text) VALUES ('delete-all')"),
    );
    this.endStrays();
  }

  withDatabase(job) {
    const database = new DatabaseSync(join(this.dir, 'berth.db'), { timeout: 60_000 });
    try {
      return job(database);
    } finally {
      database.close();
    }
  }
}

export const test = base.extend({
  installation: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const installation = new Home();
      await use(installation);
      await installation.dispose();
    },
    { scope: 'file' },
  ],
  home: async ({ installation }, use) => {
    const home = new SharedHome(installation.dir);
    await use(home);
    await home.dispose();
  },
});
