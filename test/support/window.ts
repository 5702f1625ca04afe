// The user's own terminal: a real PTY, drawn by a stock xterm.js.

import { EventEmitter } from 'node:events';
import { platform } from '../../src/platform/index.ts';
import { Reference } from './reference.ts';

export const PREFIX = '\x1c';
const GIVE_UP_MS = 60_000;
/** Device attributes, which every terminal reports. */
const ANSWERS = /c$/;

export class Window extends EventEmitter {
  /** Every byte it was sent, one a character. */
  raw = '';
  exit;

  /** `before` is drawn first, as if the user had been working in it. Those of its replies that match `answers` are sent. */
  constructor(
    [file, ...args],
    { env, cwd, cols = 80, rows = 24, scrollback = 20_000, before = '', answers = ANSWERS },
  ) {
    super();
    this.screen = new Reference({ cols, rows }, scrollback).write(before);
    this.screen.terminal.onData((reply) => answers?.test(reply) && !this.exit && this.pty.write(Buffer.from(reply)));
    const output = (bytes) => {
      const copy = Buffer.from(bytes);
      this.raw += copy.toString('latin1');
      this.screen.write(copy);
      this.emit('change');
    };
    this.exited = new Promise((resolve) => {
      const exit = (how) => {
        this.exit = how;
        resolve(how);
        this.emit('change');
      };
      this.pty = platform.openPty({ file, args, env, cwd, cols, rows }, { output, exit });
    });
  }

  async type(text) {
    for (let rest = Buffer.from(text); rest.length > 0; await new Promise(setImmediate)) {
      rest = rest.subarray(this.pty.write(rest));
    }
  }

  resize(cols, rows) {
    this.screen.terminal.resize(cols, rows);
    this.pty.resize(cols, rows);
  }

  /** Resolves when `check` neither throws nor returns false. It is tried after each output. */
  until(check) {
    return new Promise((resolve, reject) => {
      let failure = null;
      const stop = (settle) => {
        clearTimeout(timer);
        this.off('change', attempt);
        settle();
      };
      const fail = () =>
        stop(() => reject(failure ?? new Error(`Never true: ${check}\n${this.screen.rows().join('\n')}`)));
      const attempt = () => {
        try {
          if (check() !== false) return stop(resolve);
        } catch (error) {
          failure = error;
        }
        if (this.exit) fail();
      };
      const timer = setTimeout(fail, GIVE_UP_MS);
      this.on('change', attempt);
      attempt();
    });
  }

  shows(text) {
    return this.until(() => this.screen.rows().join('\n').includes(text));
  }

  /** The end of a snapshot's own synchronized update. */
  attached() {
    return this.until(() => this.raw.includes('\x1b[?2026l'));
  }

  async detach() {
    await this.type(`${PREFIX}d`);
    return this.exited;
  }

  /** As closing a window does. */
  close() {
    this.pty.close();
    return this.exited;
  }
}
