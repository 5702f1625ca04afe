import { setTimeout as sleep } from 'node:timers/promises';

/** Only a hung test reaches it. */
const GIVE_UP_MS = 60_000;

/** For a fact that no event announces, such as what a file holds. Gives what `check` does, once that does not throw. */
export async function eventually(check) {
  for (const deadline = Date.now() + GIVE_UP_MS; ; await sleep(10)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
