// Installs PowerShell. No other test needs it.

import { adviceFor, installFromConda } from '../support/programs.ts';

/** Vitest's global set-up. */
export function setup() {
  installFromConda('pwsh');
  const advice = adviceFor('pwsh');
  if (advice) throw new Error(advice);
}
