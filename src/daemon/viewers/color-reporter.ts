// Tells a program that has asked to be told (mode 2031) that its colours have changed.

import type { Theme } from '../../protocol/stream-schemas.ts';
import { colorSchemeReport } from '../../screen/queries.ts';
import { isModeSet, Mode } from '../../screen/state.ts';
import type { Terminal } from '../terminals/terminal.ts';

export class ColorReporter {
  constructor(private readonly terminal: Terminal) {}

  /** The program has been given the configured colours, so any viewer's will be new to it. */
  answeredWithoutViewer(): void {
    const { terminal } = this;
    if (terminal.record.knownColors && !terminal.launch?.isReplaying) terminal.update({ knownColors: undefined });
  }

  offered({ foreground, background, palette = [] }: Theme): void {
    const { terminal } = this;
    const colors = [foreground, background, ...palette].join();
    if (!terminal.isRunning || colors === terminal.record.knownColors) return;
    terminal.update({ knownColors: colors });
    this.report().catch(() => {});
  }

  private async report(): Promise<void> {
    const report = await this.terminal
      .running()
      .readScreen((screen) => isModeSet(screen.settings, Mode.colorScheme) && colorSchemeReport(screen));
    if (report) await this.terminal.input.notify(report);
  }
}
