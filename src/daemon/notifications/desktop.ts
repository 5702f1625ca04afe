// Shows a notification on the desktop of the owner's latest login that has one.

import { execFile } from 'node:child_process';
import type { Logger } from 'pino';
import { system } from '../../platform/system.ts';
import type { Notification } from '../../protocol/notifications.ts';
import { accountEnvironment } from '../base/environment.ts';
import { OWNER } from '../base/owner.ts';
import type { Logins } from '../logins/logins.ts';
import type { Registry } from '../terminals/registry.ts';

const TIMEOUT_MS = 10_000;

export class Desktop {
  constructor(
    private readonly logins: Logins,
    private readonly registry: Registry,
    private readonly log: Logger,
  ) {}

  notify({ title, body }: Notification): void {
    for (const login of this.logins.latest()) {
      const [file, ...args] = system.notifier(login, `berth: ${title}`, body) ?? [];
      if (!file) continue;
      const env = { ...accountEnvironment(), LANG: system.utf8Locale, ...login, PATH: this.path };
      execFile(file, args, { env, cwd: '/', timeout: TIMEOUT_MS }, (error) => {
        // The error's message holds the arguments, which are a program's output.
        if (error) this.log.warn({ file, code: error.code ?? error.signal }, 'a desktop notification failed');
      });
      return;
    }
  }

  /** The daemon has no PATH of its own, so it takes that of the owner's latest terminal. */
  private get path(): string {
    const latest = this.registry.all().findLast(({ opener, launch }) => opener.id === OWNER.id && launch);
    return [latest?.launch?.handle.held.launch.env.PATH ?? [], system.standardPath].flat().join(':');
  }
}
