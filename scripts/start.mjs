// `npm start`: runs the built command as if it had been typed where npm was. What npm adds to the environment
// would otherwise stay in a shell that lives for weeks, and it breaks nvm.

import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';

const command = new URL('../dist/berth.cjs', import.meta.url);
const { env } = process;

process.chdir(env.INIT_CWD ?? '.');
env.PATH = env.PATH.split(delimiter)
  .filter((folder) => !/[\\/](node_modules[\\/]\.bin|node-gyp-bin)$/.test(folder))
  .join(delimiter);
for (const name of Object.keys(env)) if (/^(npm_.*|INIT_CWD|NODE|COLOR)$/.test(name)) delete env[name];
process.argv[1] = fileURLToPath(command);
// With no arguments, a newcomer gets the link to the web app and then a shell.
if (process.argv.length === 2) process.argv.push('home', '--welcome');
await import(command);
