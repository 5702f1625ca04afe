#!/usr/bin/env node

import { run } from './run.ts';

if (process.platform === 'win32') {
  console.error('berth does not run on native Windows. Run it in WSL: https://learn.microsoft.com/windows/wsl/install');
  process.exitCode = 1;
} else {
  void run(process.argv.slice(2)).then((code) => {
    process.exitCode = code;
  });
}
