// Carries out the daemon's calls that concern terminals.

import { closeSync } from 'node:fs';
import { platform } from '../platform/index.ts';
import type { SharedMemory } from '../platform/platform.ts';
import { BerthError } from '../protocol/errors.ts';
import type { Frame } from '../protocol/frames.ts';
import { ARCHIVE_KEY, type HeldTerminal, type ToKeeper, type TtyFacts } from '../protocol/keeper.ts';
import { Archive } from './archive.ts';
import type { Follower } from './follower.ts';
import { Sharing } from './sharing.ts';
import { Store } from './store.ts';
import { Terminal } from './terminal.ts';

export type Answer = (value: unknown, body?: Uint8Array) => void;
export type TerminalCall = Exclude<Frame<ToKeeper>, { kind: 'hello' | 'share' | 'heartbeat' | 'goodbye' }>;

const UNHURRIED_MS = 3;

function orClose(descriptors: number[], adopt: () => void): void {
  try {
    adopt();
  } catch (error) {
    console.error('keeper: a terminal could not be adopted:', error);
    for (const fd of descriptors) closeSync(fd);
  }
}

export class Terminals {
  readonly byKey = new Map<string, Terminal>();
  readonly sharing = new Sharing(
    (key) => (key === ARCHIVE_KEY ? this.archive : this.byKey.get(key))?.descriptors ?? [],
  );
  /** Programs that node-pty has yet to reap, released or not. */
  private readonly unreaped = new Set<number>();

  private readonly archive: Archive;

  /** Takes up what a dead keeper held. A launch that cannot be read is hung up, and the daemon finds it lost. */
  constructor(inherited: number[][] = []) {
    let archive: Archive | undefined;
    for (const [first = -1, ...rest] of inherited) {
      orClose([first, ...rest], () => {
        const store = Store.open(platform.sharedMemory as SharedMemory, first);
        const found = Archive.recover(store);
        if (found) archive = found;
        else this.adopt(store, rest);
      });
    }
    this.archive = archive ?? Archive.create(platform.sharedMemory);
    for (const key of this.archive.keys.filter((key) => !this.byKey.has(key))) {
      const store = this.archive.extract(key, platform.sharedMemory);
      orClose([], () => this.adopt(store, []));
      store.closeDescriptor();
    }
  }

  get sharedKeys(): string[] {
    return [ARCHIVE_KEY, ...this.byKey.keys()];
  }

  /** Run once a second. */
  tick(): void {
    for (const { key, resumer, stored } of this.byKey.values()) {
      resumer.tick(stored.log.end);
      stored.tick();
      if (!stored.isFinal || stored.store.descriptors.length === 0) continue;
      this.archive.add(key, stored.store);
      stored.store.closeDescriptor();
      this.sharing.changed(key, 'held');
    }
    this.archive.compactIfWasteful();
  }

  isProgram(pid: number): boolean {
    return this.unreaped.has(pid);
  }

  get lastCall(): number {
    return [...this.byKey.values()].reduce((last, { stored }) => Math.max(last, stored.state.lastCall), 0);
  }

  /** Describes as many terminals as fit in `maxLength` of JSON, and returns the keys of the others. */
  describe(maxLength: number): { terminals: HeldTerminal[]; deferred: string[] } {
    const [terminals, deferred]: [HeldTerminal[], string[]] = [[], []];
    let length = 0;
    for (const [key, terminal] of this.byKey) {
      const held = terminal.stored.describe();
      if (length <= maxLength) length += JSON.stringify(held).length;
      if (length <= maxLength) terminals.push(held);
      else deferred.push(key);
    }
    return { terminals, deferred };
  }

  takeStopReports(): void {
    for (const { pid, isStopped } of platform.takeStopReports()) {
      for (const terminal of this.byKey.values()) if (terminal.pty.pid === pid) terminal.stopReported(isStopped);
    }
  }

  handle(call: TerminalCall, answer: Answer, follower: Follower): void {
    if (call.kind === 'probe') return answer(call.header.keys.map((key) => this.probe(key)));
    const { key } = call.header;
    if (call.kind === 'spawn') {
      const { pty, stored } = this.byKey.get(key) ?? this.spawn(call.header);
      void pty.started.then(() => answer(stored.describe()));
      return;
    }
    const terminal = this.byKey.get(key);
    if (!terminal) throw new BerthError('terminal_not_found', 'The keeper no longer holds this terminal.');
    if (call.kind !== 'consumed' && call.kind !== 'putCheckpoint')
      terminal.log.setDeferring(call.kind === 'defer' && call.header.isOn);
    switch (call.kind) {
      case 'input': {
        const later: Answer = (outcome) => void setTimeout(answer, UNHURRIED_MS, outcome);
        terminal.log.expectEcho();
        terminal.resumer.watch();
        terminal.input.add(call.header, call.body, call.header.isUnhurried ? later : answer);
        return terminal.stored.compactIfWasteful();
      }
      case 'getCheckpoint': {
        const { checkpoint } = terminal.stored;
        const { position } = checkpoint;
        return answer(position === undefined ? null : { position }, checkpoint.body());
      }
      case 'guardedWrite':
        return answer(terminal.guardedWrite(call.header, call.body));
      case 'sync':
        return answer(terminal.sync());
      case 'follow':
        terminal.log.follow(follower, call.header.from);
        break;
      case 'consumed':
        terminal.log.markParsed(call.header.position);
        break;
      case 'putCheckpoint':
        terminal.stored.putCheckpoint(call.header, call.body);
        break;
      case 'reply':
        terminal.input.addReply(call.header.position, call.body);
        break;
      case 'flushInput':
        terminal.flushInput(call.header);
        break;
      case 'note':
        terminal.note(call.header);
        break;
      case 'resize':
        terminal.resize(call.header.cols, call.header.rows);
        break;
      case 'signal':
        // An earlier report that it was continued must not undo a stop that comes now.
        this.takeStopReports();
        terminal.signal(call.header);
        break;
      case 'release':
        this.archive.release(key);
        terminal.release();
        this.byKey.delete(key);
        this.sharing.changed(key, 'released');
        break;
    }
    answer(null);
  }

  private probe(key: string): TtyFacts | null {
    const terminal = this.byKey.get(key);
    terminal?.log.setDeferring(false);
    return terminal?.facts() ?? null;
  }

  private adopt(store: Store, descriptors: number[]): void {
    const terminal = Terminal.adopt(store, descriptors, (exited) => this.exited(exited));
    this.byKey.set(terminal.key, terminal);
  }

  private spawn(request: ToKeeper['spawn']): Terminal {
    const { key } = request;
    // Should the keeper die in the fork, the daemon must not have the program started a second time.
    this.sharing.changed(key, 'starting');
    try {
      const terminal = Terminal.spawn(request, (exited) => this.exited(exited));
      this.byKey.set(key, terminal);
      this.unreaped.add(terminal.pty.pid);
      return terminal;
    } finally {
      this.sharing.changed(key, this.byKey.has(key) ? 'held' : 'released');
    }
  }

  /** The daemon lets go of the PTY too, which hangs up whatever still has it open. */
  private exited({ key, pty }: Terminal): void {
    this.unreaped.delete(pty.pid);
    if (this.byKey.has(key)) this.sharing.changed(key, 'held');
  }
}
