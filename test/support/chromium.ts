import { chromium } from 'playwright-core';
import { pathOf } from './programs.ts';

const ARGS = [
  // WebGL runs in software.
  '--use-angle=swiftshader',
  '--enable-unsafe-swiftshader',
  '--disable-gpu-compositing',
  '--disable-quic',
  // One renderer for each context. Otherwise the app's opener policy starts a second one for every page.
  '--disable-site-isolation-trials',
  '--renderer-process-limit=1',
  // A page is gone before this compiler's work pays off.
  '--js-flags=--no-maglev',
];

/**
 * Undefined if there is none. The headless shell has no tabs or toolbar to draw, which halves the cost of a page. It has
 * no notifications either.
 */
export function launchChromium({ hasNotifications = false } = {}) {
  const executablePath = (!hasNotifications && pathOf('chromium-headless-shell')) || pathOf('chromium');
  return executablePath && chromium.launch({ executablePath, args: ARGS });
}
