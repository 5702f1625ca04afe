// Starts bash, zsh, fish, nushell and PowerShell with berth's marks, without an edit to any of the user's files.

import { rmSync, writeFileSync } from 'node:fs';
import { system } from '../../platform/system.ts';
import type { Login } from '../../protocol/login.ts';
import type { Paths } from '../../protocol/paths.ts';
import { isPowerShell, quoteForPowerShell } from '../shell-analysis/powershell.ts';
import { hooksFolder, writeHooks } from './hook-files.ts';

export interface ShellInvocation {
  command: string[];
  env: Record<string, string>;
}

/** An exported function whose name POSIX mode refuses, such as `git-root`. */
const NON_POSIX_FUNCTION = /^BASH_FUNC_(?![A-Za-z_]\w*%%$)([\w.:+@-]+)%%$/;

const POWERSHELL_FLAG = /^--?(l|login|i|interactive|nol|nologo|nop|noprofile|noe|noexit)$/i;
/** PowerShell's hook binds this private-use character. .NET would mistake an escape sequence for a cursor report. */
const RECEIVE_LINE_KEY = '\uf8b0';

const quoteForBash = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Quotes any text as a raw string, with more hashes than the text has in a row. */
function quoteForNushell(text: string): string {
  const hashes = '#'.repeat(1 + Math.max(0, ...(text.match(/#+/g) ?? []).map(({ length }) => length)));
  return `r${hashes}'${text}'${hashes}`;
}

/** A login shell ignores --rcfile, but in POSIX mode it reads $ENV. The hook leaves that mode, and runs BERTH_POSIX. */
function loginBash(shell: string, hook: string, env: ShellInvocation['env']): ShellInvocation {
  const kept: ShellInvocation['env'] = {};
  const restoring = env.ENV === undefined ? [] : [`export ENV=${quoteForBash(env.ENV)}`];
  for (const [name, value] of Object.entries(env)) {
    const [, fn] = NON_POSIX_FUNCTION.exec(name) ?? [];
    if (fn && value.startsWith('() {')) restoring.push(`${fn} ${value}`, `export -f -- ${fn}`);
    else kept[name] = value;
  }
  return {
    command: [shell, '--posix', '-l'],
    // bash expands ENV as if it were in double quotes.
    env: { ...kept, ENV: hook.replace(/[\\$`"]/g, '\\$&'), BERTH_LOGIN: '1', BERTH_POSIX: restoring.join('\n') },
  };
}

function hookedBash(
  shell: string,
  isLogin: boolean,
  hook: string,
  env: ShellInvocation['env'],
): ShellInvocation | undefined {
  // The user's own POSIX mode reads other files than the hook does.
  if (env.POSIXLY_CORRECT !== undefined || env.SHELLOPTS?.split(':').includes('posix')) return undefined;
  if (isLogin && system.bashReadsEnv(shell)) return loginBash(shell, hook, env);
  return { command: [shell, '--rcfile', hook], env: { ...env, BERTH_LOGIN: isLogin ? '1' : '' } };
}

/**
 * The hook is run as text, since Windows' default execution policy refuses every script file. It cannot run in a
 * constrained language mode, or in Windows' PowerShell under WSL, which gets no variables. The daemon is then told so.
 */
function hookedPowerShell(hook: string, { command, env }: ShellInvocation): ShellInvocation | undefined {
  if (!command.slice(1).every((flag) => POWERSHELL_FLAG.test(flag))) return undefined;
  const loading = `. ([scriptblock]::Create([IO.File]::ReadAllText(${quoteForPowerShell(hook)})))`;
  const canLoad = "$env:BERTH_NONCE_FILE -and $ExecutionContext.SessionState.LanguageMode -eq 'FullLanguage'";
  const declining = [
    'if ($env:BERTH_NONCE_FILE) { Remove-Item -LiteralPath $env:BERTH_NONCE_FILE; $env:BERTH_NONCE_FILE = $null }',
    "Write-Host -NoNewline ([char]27 + ']6973;;unhooked;' + [char]7)",
  ];
  const line = `if (${canLoad}) { ${loading} } else { ${declining.join('; ')} }`;
  return { command: [...command, '-NoExit', '-Command', line], env };
}

/** The line that loads the hooks into nushell, at its start or at its prompt. */
export function nushellHookLine(paths: Paths, id: string): string {
  const hook = quoteForNushell(`${hooksFolder(paths)}/berth.nu`);
  return `source ${hook}; __berth_hook ${quoteForNushell(nonceFile(paths, id))}`;
}

/** Only a shell that is started with nothing but these flags is sure to be interactive, and to read its usual files. */
export function withHooks(paths: Paths, id: string, { command, env }: ShellInvocation): ShellInvocation | undefined {
  const [shell = '', ...flags] = command;
  const hooks = hooksFolder(paths);
  if (isPowerShell(shell)) return hookedPowerShell(`${hooks}/berth.ps1`, { command, env });
  if (!flags.every((flag) => /^(-[il]+|--login)$/.test(flag))) return undefined;
  switch (system.shellNameOf(shell, env)) {
    case 'bash':
      return hookedBash(shell, flags.join().includes('l'), `${hooks}/berth.bash`, env);
    case 'zsh':
      return {
        command,
        env: { ...env, ...(env.ZDOTDIR !== undefined && { BERTH_ZDOTDIR: env.ZDOTDIR }), ZDOTDIR: `${hooks}/zsh` },
      };
    case 'fish':
      return { command: [...command, '--init-command', `source '${hooks.replace(/[\\']/g, '\\$&')}/berth.fish'`], env };
    case 'nu':
      return { command: [...command, '--execute', nushellHookLine(paths, id)], env };
    default:
      return undefined;
  }
}

function nonceFile(paths: Paths, id: string): string {
  return `${paths.run}/nonce-${id}`;
}

/** The flag that makes a hook wait after an end mark. The hooks derive its name from the nonce file's. */
export function holdFile(paths: Paths, id: string): string {
  return `${nonceFile(paths, id)}.hold`;
}

/** The flag that makes PowerShell's hook drop the input that it has read ahead. The hook removes it. */
export function typedFile(paths: Paths, id: string): string {
  return `${nonceFile(paths, id)}.typed`;
}

/** The file that holds a new login's values until the hook reads them. */
export function loginFile(paths: Paths, id: string): string {
  return `${nonceFile(paths, id)}.login`;
}

/** Formats a login for the hooks. An empty value stands for a variable that is not set. */
export function loginLines(login: Login): string {
  return Object.entries(login)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
}

/** nushell has no `eval`, so it is given a file to read. The hook renames that, and deletes it at the next prompt. */
export function writeNushellScript(paths: Paths, id: string, script: string): string {
  writeFileSync(`${nonceFile(paths, id)}.script`, script, { mode: 0o600 });
  return ` source ${quoteForNushell(`${nonceFile(paths, id)}.nu`)}`;
}

/** Returns the key that makes PowerShell's hook put the line at its prompt. It enters a script, and leaves a draft standing. */
export function writePowerShellLine(paths: Paths, id: string, line: string, kind: 'script' | 'draft'): string {
  for (const stale of ['script', 'draft']) rmSync(`${nonceFile(paths, id)}.${stale}`, { force: true });
  writeFileSync(`${nonceFile(paths, id)}.${kind}`, line, { mode: 0o600 });
  return RECEIVE_LINE_KEY;
}

/** Leaves a restored shell its earlier commands. Call it after `writeNonceFile`. With a full disk the shell goes without. */
export function writeHistoryFile(paths: Paths, id: string, content: Buffer): void {
  try {
    writeFileSync(`${nonceFile(paths, id)}.history`, content, { mode: 0o600 });
  } catch {
    rmSync(`${nonceFile(paths, id)}.history`, { force: true });
  }
}

/**
 * Writes the nonce to a file that the hook reads and deletes: a variable would stay readable in the shell's `environ`. `given`
 * follows it: the variables that the hook may refresh, as they are before the user's files are read.
 * With a full disk there is no file, and the shell then starts without marks.
 */
export function writeNonceFile(
  paths: Paths,
  id: string,
  nonce: string,
  { command, env }: ShellInvocation,
  given?: Login,
): ShellInvocation | undefined {
  try {
    removeNonceFiles(paths, id);
    if (given) writeHooks(paths);
    writeFileSync(nonceFile(paths, id), `${nonce}\n${loginLines(given ?? {})}`, { mode: 0o600 });
    return { command, env: { ...env, BERTH_NONCE_FILE: nonceFile(paths, id) } };
  } catch {
    return undefined;
  }
}

/** Removes the nonce file, and every other file that the hook has yet to read. */
export function removeNonceFiles(paths: Paths, id: string): void {
  for (const suffix of ['', '.login', '.login.taken', '.script', '.draft', '.typed', '.nu', '.history'])
    rmSync(nonceFile(paths, id) + suffix, { force: true });
}
