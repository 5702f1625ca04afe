// Stands in for the user's terminal. It reads as fast as it can and draws nothing, so only the subject is measured.

import { platform } from '../src/platform/index.ts';
import type { Pty } from '../src/platform/platform.ts';
import { GRID } from './loads.ts';

export class Window {
  private readonly pty: Pty;
  private readonly exited: Promise<unknown>;
  private first = '';
  private recent = '';
  private awaited: { text: string; resolve(hasCome: boolean): void } | undefined;

  constructor([file = '', ...args]: string[], env: Record<string, string>, watch?: (bytes: Uint8Array) => void) {
    let exit = (_: unknown): void => {};
    this.exited = new Promise((resolve) => {
      exit = resolve;
    });
    void this.exited.then(() => this.awaited?.resolve(false));
    const launch = { file, args, env, cwd: '/', ...GRID, umask: 0o022, marker: 0 };
    this.pty = platform.openPty(launch, {
      output: watch ?? ((bytes) => this.receive(Buffer.from(bytes).toString('latin1'))),
      exit,
    });
  }

  get pid(): number {
    return this.pty.pid;
  }

  type(keys: string): void {
    this.pty.write(Buffer.from(keys));
  }

  /** Types the keys, and returns the milliseconds until the text appears. */
  async time(keys: string, text: string): Promise<number> {
    const startedAt = performance.now();
    this.recent = '';
    // With no keys to type, the text may have appeared already.
    if (keys === '' && this.first.includes(text)) return 0;
    const hasCome = await new Promise<boolean>((resolve) => {
      this.awaited = { text, resolve };
      this.type(keys);
    });
    if (!hasCome) throw new Error(`It ended before it showed ${text}: ${this.first.slice(-500)}`);
    return performance.now() - startedAt;
  }

  async close(): Promise<void> {
    this.pty.close();
    await this.exited;
  }

  private receive(text: string): void {
    const { awaited } = this;
    if (this.first.length < 65_536) this.first += text;
    const seen = this.recent + text;
    this.recent = seen.slice(-32);
    if (!awaited || !seen.includes(awaited.text)) return;
    this.awaited = undefined;
    awaited.resolve(true);
  }
}
