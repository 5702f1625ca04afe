// `npm run test:windows`: packs berth, installs the package for Windows, and runs Vitest in Windows' own Node.
// On Linux that Node runs under Wine. The arguments are Vitest's.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { npm } from '../../scripts/npm.mjs';
import { FOR_WINDOWS, Prefix } from './wine.mjs';

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/windows/vitest.config.mjs'];
const args = [...VITEST, ...process.argv.slice(2)];
const scratch = realpathSync.native(mkdtempSync(join(tmpdir(), 'berth-windows-')));

/** The folder's name has a space, as many on Windows do. */
const PROJECT = 'installed berth';

function installPackage(folder, options = []) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  const tarball = npm(['pack', '--ignore-scripts', '--silent', '--pack-destination', folder]).trim();
  npm(['install', `./${tarball}`, '--ignore-scripts', '--prefer-offline', ...options], { cwd: folder });
}

async function runNatively() {
  const project = join(scratch, PROJECT);
  installPackage(project);
  const env = { ...process.env, BERTH_TEST_PROJECT: project };
  return (await once(spawn(process.execPath, args, { env, stdio: 'inherit' }), 'exit'))[0];
}

async function runUnderWine() {
  const prefix = await Prefix.create(scratch);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => prefix.stop());
  try {
    const project = join(prefix.drive, PROJECT);
    installPackage(project, FOR_WINDOWS);
    // npm writes this only when it runs on Windows.
    const shim = '@node.exe "%~dp0..\\berth-terminal\\dist\\berth.cjs" %*\r\n';
    writeFileSync(join(project, 'node_modules/.bin/berth.cmd'), shim);
    return await prefix.runNode(args, { BERTH_TEST_PROJECT: `C:\\${PROJECT}` });
  } finally {
    prefix.stop();
  }
}

try {
  process.exitCode = (await (process.platform === 'win32' ? runNatively() : runUnderWine())) ?? 1;
} finally {
  rmSync(scratch, { recursive: true, maxRetries: 10 });
}
