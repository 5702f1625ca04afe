// Keeps input that was meant for a program from reaching the shell after it. While a flag file is there, the shell's hook
// waits after each end mark; the daemon flushes what is unread, and only then takes the flag away.

import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import type { Paths } from '../../protocol/paths.ts';
import { startsPowerShell } from '../shell-analysis/powershell.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { commandsOf } from './command-observer.ts';
import { holdFile, typedFile } from './shell-integration.ts';

export class TypeAheadGuard {
  isArmed: boolean;
  private readonly flag: string;
  private dropping: Promise<void> | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly paths: Paths,
  ) {
    this.flag = holdFile(paths, terminal.record.id);
    this.isArmed = existsSync(this.flag);
    terminal.on('launch', (launch) => {
      launch.on('progress', () => this.review());
      this.review();
    });
    terminal.on('ended', () => this.forget());
    // What an agent has left unread must not come before a person's keys.
    terminal.control.on('taken', ({ kind }) => kind === 'person' && this.drop());
    terminal.input.listen(({ kind, actor }) => void (kind !== 'report' && actor.kind === 'person' && this.drop()));
  }

  /**
   * The hook marks and then looks for the flag; this sets the flag and then catches up with the marks. So a command
   * that is still open afterwards cannot end without its shell waiting.
   */
  async arm(): Promise<void> {
    await this.dropping;
    const { id, command } = this.terminal.record;
    try {
      if (startsPowerShell(command)) writeFileSync(typedFile(this.paths, id), '');
      writeFileSync(this.flag, '');
    } catch (error) {
      throw new BerthError('storage_failed', `Cannot write ${this.flag}: ${messageOf(error)}. Free some space.`);
    }
    this.isArmed = true;
    await this.terminal.running().catchUp();
    this.review();
  }

  /** Is called after each slice of the log, and once a second. */
  review(): void {
    const { launch } = this.terminal;
    if (this.isArmed && launch && !launch.isReplaying && commandsOf(launch).isShellBack) this.drop();
  }

  /** The flush is sent at once, so it comes before any input that follows this call. */
  drop(): void {
    const { launch } = this.terminal;
    if (!this.isArmed || !launch) return;
    this.isArmed = false;
    this.dropping = launch.handle.flushInput().then(
      () => rmSync(this.flag, { force: true }),
      () => {
        this.isArmed = true;
      },
    );
  }

  private forget(): void {
    this.isArmed = false;
    rmSync(this.flag, { force: true });
  }
}
