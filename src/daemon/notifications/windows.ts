// The windows in which people can be told what needs them, and which of them is told.

import { EventEmitter } from 'node:events';
import type { NotificationMethod, ToWindow } from '../../protocol/notifications.ts';
import { OWNER } from '../base/owner.ts';
import type { Principal } from '../base/principal.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Registry } from '../terminals/registry.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';
import { type Cause, locationOf, notificationsOf } from './causes.ts';

export interface Window {
  principal: Principal;
  /** By `performance.now()`. */
  usedAt: number;
  send<Kind extends keyof ToWindow>(kind: Kind, header: ToWindow[Kind]): void;
}

export class Windows extends EventEmitter<{ added: [] }> {
  /** Each with what it was last told is waiting. */
  private readonly windows = new Map<Window, string>();
  private pages = 0;

  constructor(
    private readonly fleet: Fleet,
    private readonly registry: Registry,
  ) {
    super();
  }

  get size(): number {
    return this.windows.size;
  }

  /** Whether the owner has any window, page or viewer open. */
  get hasOwner(): boolean {
    const actors = [
      ...Array.from(this.windows.keys(), ({ principal }) => principal.actor),
      ...this.registry.running().flatMap(({ features }) => features.get(ViewerSet).actors),
    ];
    return this.pages > 0 || actors.some(({ id }) => id === OWNER.id);
  }

  /** Returns the function to call when it has closed. */
  add(window: Window): () => void {
    this.windows.set(window, '');
    this.emit('added');
    return () => void this.windows.delete(window);
  }

  /** A page of the web app notifies by itself. Returns the function to call when it has closed. */
  addPage(): () => void {
    this.pages++;
    return () => void this.pages--;
  }

  showWaiting(causes: Cause[]): void {
    for (const [window, before] of this.windows) {
      const terminals = causes
        .filter((cause) => this.reaches(cause, window))
        .map(({ notification }) => notification.terminal);
      this.windows.set(window, JSON.stringify(terminals));
      if (this.windows.get(window) !== before) window.send('waiting', { terminals });
    }
  }

  /** Each person is told of each cause once, in the window that they used last. */
  notify(causes: Cause[], method: NotificationMethod): void {
    const untold = new Map<string, Cause[]>();
    for (const window of [...this.windows.keys()].sort((a, b) => b.usedAt - a.usedAt)) {
      const { id } = window.principal.actor;
      const left = untold.get(id) ?? causes;
      const own = left.filter((cause) => this.reaches(cause, window));
      untold.set(
        id,
        left.filter((cause) => !own.includes(cause)),
      );
      for (const notification of notificationsOf(own)) window.send('notification', { ...notification, method });
    }
  }

  private reaches(cause: Cause, { principal }: Window): boolean {
    return this.fleet.mayReceive(principal, locationOf(cause));
  }
}
