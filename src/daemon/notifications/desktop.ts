// Shows a notification on the desktop of the owner's latest login that has one.

import { delimiter } from 'node:path';
import type { Logger } from 'pino';
import { platform } from '../../platform/index.ts';
import { system } from '../../platform/system.ts';
import { codeOf } from '../../protocol/errors.ts';
import type { Notification } from '../../protocol/notifications.ts';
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
      const command = platform.notifier(login, `berth: ${title}`, body);
      if (!command) continue;
      const env = { ...system.accountVariables(), LANG: platform.utf8Locale, ...login, PATH: this.path };
      const child = platform.spawnChild(command, env, 'ignore');
      const timer = setTimeout(() => child.kill(), TIMEOUT_MS);
      const ended = (code: unknown): void => {
        clearTimeout(timer);
        if (code !== 0) this.log.warn({ file: command[0], code }, 'a desktop notification failed');
      };
      child.once('error', (error) => ended(codeOf(error))).once('exit', (code, signal) => ended(code ?? signal));
      return;
    }
  }

  /** The daemon has no PATH of its own, so it takes that of the owner's latest terminal. */
  private get path(): string {
    const latest = this.registry.all().findLast(({ opener, launch }) => opener.id === OWNER.id && launch);
    return [latest?.launch?.handle.held.launch.env.PATH ?? [], platform.standardPath].flat().join(delimiter);
  }
}
