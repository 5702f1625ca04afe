// Which of the shells that come from Unix can take berth's hooks on Windows.

import type { Variables } from '../platform.ts';
import { WINDOWS_FOLDER } from './account.ts';
import { pathsOfProgram } from './command-line.ts';
import { programName } from './decoding.ts';
import { isInstalled } from './programs.ts';

/** The hooks of zsh and fish would report a directory as `/c/Users`. */
const HOOKED = ['bash', 'nu'];
/** This one starts a shell in WSL, which gets no variables and cannot read a Windows path. */
const WSL_LAUNCHER = /\\(System32|Sysnative|WindowsApps)\\bash\.exe$/i;

export function shellNameOf(program: string, env: Variables, isThere: (file: string) => boolean = isInstalled): string {
  const name = programName(program);
  if (!HOOKED.includes(name)) return '';
  return WSL_LAUNCHER.test(pathsOfProgram(program, WINDOWS_FOLDER, env).find(isThere) ?? '') ? '' : name;
}
