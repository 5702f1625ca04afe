// A costly set-up that the tests of one `describe` share, so that each behaviour has a test of its own at no further
// cost. Each test must pass both alone and after those above it.

import { afterAll, test as base } from 'vitest';
import { Fleet } from './fleet.ts';
import { Home } from './home.ts';

/**
 * Gives a function that runs `setUp` on a new installation at its first call, and returns that result from then on.
 * `setUp` may add to `endings`, which run before the installation is removed.
 */
export function oncePerSuite(setUp) {
  const endings = [];
  let shared = null;
  afterAll(async () => {
    for (const end of endings.reverse()) await end();
  });
  return async (fixtures) => {
    if (shared) return shared;
    const home = new Home();
    endings.push(() => home.dispose());
    shared = { home, ...(await setUp({ ...fixtures, home, endings })) };
    return shared;
  };
}

/** Gives a `test` whose fixture `shared` holds `home` and what `setUp` returns. */
export function sharing(setUp) {
  const get = oncePerSuite(({ home, skip, endings }) => {
    const fleet = new Fleet(home, skip);
    endings.push(() => fleet.dispose());
    return setUp({ home, fleet });
  });
  return base.extend({ shared: async ({ skip }, use) => use(await get({ skip })) });
}
