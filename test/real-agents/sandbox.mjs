// Runs a command, or a shell, in a temporary home where berth and the real agents use the mock model.
// Usage: node test/real-agents/sandbox.mjs [COMMAND...]

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepareHome, setup } from './installation.mjs';
import { startMockModel } from './mock-model.mjs';

setup();
const model = await startMockModel();
const home = realpathSync(mkdtempSync(join(tmpdir(), 'berth-agents-')));
const cwd = join(home, 'project');
const agents = prepareHome(home, cwd, model.url);
const env = { ...agents, BERTH_HOME: join(home, 'berth'), SHELL: '/bin/bash', LANG: 'C.UTF-8', TERM: 'xterm-256color' };
// A login shell's system files reset PATH.
writeFileSync(join(home, '.profile'), `PATH='${env.PATH}'\n`);
const [command = 'bash', ...args] = process.argv.slice(2);
const child = spawn(command, args, { cwd, env, stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
const [code] = await once(child, 'exit');
spawnSync('berth', ['shutdown', '--force'], { env });
model.close();
rmSync(home, { recursive: true, maxRetries: 3 });
process.exit(code ?? 1);
