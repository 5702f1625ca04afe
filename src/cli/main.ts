#!/usr/bin/env node

if (process.platform === 'win32') {
  console.error('berth does not run on native Windows. Run it in WSL: https://learn.microsoft.com/windows/wsl/install');
  process.exitCode = 1;
} else {
  const { run } = await import('./run.ts');
  process.exitCode = await run(process.argv.slice(2));
}

export {};
