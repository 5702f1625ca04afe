// Tells the owner what data was lost to database damage. The notice lasts while the damaged file is in the state
// folder.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Table } from './tables.ts';

const MAX_SHOWN = 3;

const NOUNS: Record<Table, string> = {
  terminals: 'terminals that have ended, and renames',
  profiles: 'profiles',
  tokens: 'tokens, sign-ins and trust in gateways',
  turns: 'the record of which processes agents started',
  approvals: 'approvals',
  grants: 'grants',
  input_requests: 'input requests',
  site: "the web app's settings",
  hosts: 'hosts',
  broker: "the broker's address and its hosts' keys",
  gateway_key: 'the gateway key',
  placements: "workspaces' hosts",
  confirmations: 'confirmations of berth.toml',
  push_key: 'the key for push notifications',
  push_devices: 'subscriptions to push notifications',
  journal: 'journal rows',
  events: 'events',
  recordings: "recordings' details",
  hooks: "hooks' places in the events",
};

/** `losses` has the number of rows that are left in each table that may have lost some. */
export function describeLosses(losses: Map<Table, number>): string {
  const parts = Array.from(losses, ([table, kept]) => `${NOUNS[table]} (${kept} kept)`);
  return parts.length > 0 ? `Some of these may be lost: ${parts.join('; ')}.` : 'Nothing was lost.';
}

export class DamageNotice {
  /** The notices, by the path of the damaged file. Each is also stored beside that file, for the next daemon. */
  private readonly texts = new Map<string, string>();

  constructor(path: string) {
    const names = readdirSync(dirname(path)).filter((name) => name.startsWith(`${basename(path)}.damaged-`));
    for (const file of names.filter((name) => name.endsWith('.txt')).map((name) => join(dirname(path), name)))
      this.texts.set(file.slice(0, -'.txt'.length), readFileSync(file, 'utf8').trim());
  }

  /** The notices, newest first, one on each line. */
  get text(): string | undefined {
    for (const file of this.texts.keys()) {
      if (existsSync(file)) continue;
      this.texts.delete(file);
      rmSync(`${file}.txt`, { force: true });
    }
    return [...this.texts.values()].slice(-MAX_SHOWN).reverse().join('\n') || undefined;
  }

  add(file: string, losses: Map<Table, number>, wasEmpty = false): void {
    const found = `The database was found ${wasEmpty ? 'missing or empty' : 'damaged'} at ${new Date().toISOString()}, and was repaired.`;
    this.put(file, `${found} ${describeLosses(losses)} To end this notice, move or delete the damaged data: ${file}`);
  }

  /** Adds the notice for a database that was deleted. There is no damaged file, so an empty one is created. */
  addRemoval(file: string): void {
    writeFileSync(file, '');
    const found = `The database was found missing at ${new Date().toISOString()}, and the daemon, which had it open, wrote it again.`;
    this.put(file, `${found} Nothing was lost. To end this notice, delete this file: ${file}`);
  }

  private put(file: string, text: string): void {
    writeFileSync(`${file}.txt`, `${text}\n`);
    this.texts.set(file, text);
  }
}
