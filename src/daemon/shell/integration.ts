// Starts bash, zsh and fish with berth's marks, without an edit to any of the user's files.

import { rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Paths } from '../../protocol/paths.ts';

/** Beside the built daemon. */
const HOOKS = fileURLToPath(new URL('./hooks', import.meta.url));

export interface Started {
  command: string[];
  env: Record<string, string>;
}

/** Only a shell that is started with nothing but these flags is sure to be interactive, and to read its usual files. */
export function withHooks({ command, env }: Started): Started | undefined {
  const [shell = '', ...flags] = command;
  if (!flags.every((flag) => /^(-[il]+|--login)$/.test(flag))) return undefined;
  switch (basename(shell)) {
    case 'bash': {
      // A login shell ignores --rcfile, so the hook reads the login files itself.
      const login = flags.some((flag) => flag.includes('l')) ? '1' : '';
      return { command: [shell, '--rcfile', `${HOOKS}/berth.bash`], env: { ...env, BERTH_LOGIN: login } };
    }
    case 'zsh':
      return {
        command,
        env: { ...env, ...(env.ZDOTDIR !== undefined && { BERTH_ZDOTDIR: env.ZDOTDIR }), ZDOTDIR: `${HOOKS}/zsh` },
      };
    case 'fish':
      return { command: [...command, '--init-command', `source '${HOOKS.replace(/[\\']/g, '\\$&')}/berth.fish'`], env };
    default:
      return undefined;
  }
}

function nonceFile(paths: Paths, id: string): string {
  return `${paths.run}/nonce-${id}`;
}

/** The hooks find it by the nonce file's name. */
export function holdFile(paths: Paths, id: string): string {
  return `${nonceFile(paths, id)}.hold`;
}

/**
 * In a file that the hook reads and deletes: a variable would stay readable in the shell's `environ`.
 * With a full disk there is no file, and the shell then starts without marks.
 */
export function offerNonce(paths: Paths, id: string, nonce: string, { command, env }: Started): Started | undefined {
  try {
    writeFileSync(nonceFile(paths, id), `${nonce}\n`, { mode: 0o600 });
    return { command, env: { ...env, BERTH_NONCE_FILE: nonceFile(paths, id) } };
  } catch {
    return undefined;
  }
}

export function withdrawNonce(paths: Paths, id: string): void {
  rmSync(nonceFile(paths, id), { force: true });
}
