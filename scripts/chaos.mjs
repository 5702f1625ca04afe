// `npm run chaos -- [--seed N] [--terminals 50] [--rounds 3] [--kills N]`. With --kills, the daemon is killed that often
// and nothing else goes wrong.

import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';

const defaults = { seed: 1 + (Date.now() % 100_000), terminals: 50, rounds: 3, kills: 0, longest: 13_000 };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: `${value}` }]),
);
const settings = Object.entries(parseArgs({ options }).values).map(([name, text]) => {
  if (!/^\d{1,9}$/.test(text) || (Number(text) === 0 && name !== 'kills'))
    throw new Error(`--${name} must be a whole number above 0`);
  return [name, Number(text)];
});
const env = { ...process.env, BERTH_CHAOS: JSON.stringify(Object.fromEntries(settings)) };
const { status } = spawnSync('npx', ['vitest', 'run', 'test/chaos', '--disable-console-intercept'], {
  env,
  stdio: 'inherit',
});
process.exitCode = status ?? 1;
