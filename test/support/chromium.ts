import { chromium } from 'playwright-core';
import { pathOf } from './programs.ts';

/** WebGL runs in software. */
const ARGS = ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-gpu-compositing', '--disable-quic'];

/** Undefined if there is none. */
export function launchChromium() {
  const executablePath = pathOf('chromium');
  return executablePath && chromium.launch({ executablePath, args: ARGS });
}
