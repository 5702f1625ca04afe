// `npm run chaos`: runs test/chaos with the settings for a long run.

import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';

const USAGE = `Usage: npm run chaos -- [--seed N] [--terminals 50] [--rounds 3] [--longest 13000] [--kills N] [--keeper-kills N]
  --seed          fixes the schedule; by default it is new each time
  --terminals     how many run from the start
  --rounds        how often each fault happens
  --longest       the most milliseconds that a fault is drawn out by
  --kills         kills the daemon this often, in place of every other fault
  --keeper-kills  the same for the keeper. With --kills, the two are mixed`;

const DEFAULTS = {
  seed: 1 + (Date.now() % 100_000),
  terminals: 50,
  rounds: 3,
  kills: 0,
  'keeper-kills': 0,
  longest: 13_000,
};

function wholeNumber(name, text) {
  const least = name.endsWith('kills') ? 0 : 1;
  if (!/^\d{1,9}$/.test(text) || Number(text) < least)
    throw new Error(`--${name} must be a whole number from ${least} to 999999999`);
  return Number(text);
}

function readSettings() {
  const options = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }]));
  try {
    const { help, ...given } = parseArgs({ options: { ...options, help: { type: 'boolean', short: 'h' } } }).values;
    if (help) {
      console.log(USAGE);
      process.exit(0);
    }
    const numbers = Object.entries(given).map(([name, text]) => [name, wholeNumber(name, text)]);
    return { ...DEFAULTS, ...Object.fromEntries(numbers) };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { status } = spawnSync(
  'npx',
  ['vitest', 'run', 'test/chaos', '--disable-console-intercept', '--no-file-parallelism'],
  {
    env: { ...process.env, BERTH_CHAOS: JSON.stringify(readSettings()) },
    stdio: 'inherit',
  },
);
process.exitCode = status ?? 1;
