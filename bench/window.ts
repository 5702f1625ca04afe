// Stands in for the user's terminal. It reads as fast as it can and draws nothing, so only the subject is measured.

import { Pty } from '../src/platform/pty.ts';
import { GRID } from './loads.ts';

export class Window {
  private readonly pty: Pty;
  private readonly exited: Promise<unknown>;
  private recent = '';
  private awaited: { text: string; resolve(): void } | undefined;

  constructor([file = '', ...args]: string[], env: Record<string, string>) {
    let exit = (_: unknown): void => {};
    this.exited = new Promise((resolve) => {
      exit = resolve;
    });
    const launch = { file, args, env, cwd: '/', ...GRID, umask: 0o022, marker: 0 };
    this.pty = new Pty(launch, { output: (bytes) => this.receive(Buffer.from(bytes).toString('latin1')), exit });
  }

  /** Types, and gives the milliseconds until the text comes back. */
  async time(keys: string, text: string): Promise<number> {
    const startedAt = performance.now();
    this.recent = '';
    await new Promise<void>((resolve) => {
      this.awaited = { text, resolve };
      this.pty.write(Buffer.from(keys));
    });
    return performance.now() - startedAt;
  }

  async close(): Promise<void> {
    this.pty.close();
    await this.exited;
  }

  private receive(text: string): void {
    const { awaited } = this;
    const seen = this.recent + text;
    this.recent = seen.slice(-32);
    if (!awaited || !seen.includes(awaited.text)) return;
    this.awaited = undefined;
    awaited.resolve();
  }
}
