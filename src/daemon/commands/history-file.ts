// A restored shell's earlier commands, in the form that its hook reads.

import { HIDDEN_CHARACTER } from '../shell-analysis/quotes.ts';
import type { JournalStore } from './journal-store.ts';

const MAX_COMMANDS = 200;
/** An agent's reported commands and its prompts are rows too. */
const MAX_ROWS = 2000;
const MAX_COMMAND_LENGTH = 8192;

/** Oldest first. An estimated command may have been typed into another program, and a masked one would not work. */
export function historyOf(journal: JournalStore, terminal: string): string[] {
  return journal
    .query({ terminal, limit: MAX_ROWS })
    .filter(({ detectedBy }) => detectedBy === 'marker' || detectedBy === 'exec')
    .map(({ command }) => command)
    .filter(
      (line) => !/^$|^# berth:|\*\*\*/.test(line) && !HIDDEN_CHARACTER.test(line) && line.length <= MAX_COMMAND_LENGTH,
    )
    .filter((line, index, lines) => line !== lines[index + 1])
    .slice(0, MAX_COMMANDS)
    .reverse();
}

/** zsh's own format: a backslash continues a line, and the bytes that zsh uses internally are escaped. */
function zshHistory(lines: string[]): Buffer {
  const time = Math.floor(Date.now() / 1000);
  const text = lines.map((line) => `: ${time}:0;${line.replace(/\\$/, '\\ ').replaceAll('\n', '\\\n')}\n`).join('');
  const escaped = Buffer.from(text)
    .toString('latin1')
    .replace(/[\x83-\xa2]/g, (byte) => `\x83${String.fromCharCode(byte.charCodeAt(0) ^ 32)}`);
  return Buffer.from(escaped, 'latin1');
}

/** Undefined for nushell and PowerShell, which can add to their history only through the file that all their shells share. */
export function historyFileFor(shell: string, lines: string[]): Buffer | undefined {
  if (lines.length === 0 || !['bash', 'zsh', 'fish'].includes(shell)) return undefined;
  return shell === 'zsh' ? zshHistory(lines) : Buffer.from(lines.map((line) => `${line}\0`).join(''));
}
