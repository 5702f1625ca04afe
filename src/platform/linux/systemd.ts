// Keeps berth's processes alive after a logout. Under systemd, detaching is not enough: a unit takes its processes with
// it. logind may stop a login's scope, and stops the user's manager after their last logout, unless they linger.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { promisify } from 'node:util';
import { shellWord } from '../../common/text.ts';
import type { EntryPoint } from '../../protocol/keeper.ts';
import { readOrEmpty } from '../files.ts';
import type { Logout } from '../platform.ts';
import { posixSystem } from '../posix/system.ts';

const CALL_MS = 5000;
const IN_USER_MANAGER = /\/user@\d+\.service\//;
const IN_LOGIN = /\/session-[^/]+\.scope(\/|$)/;
const LOGIN_OWNER = /\/user-(\d+)\.slice\//;
const IN_OWN_UNIT = /\/berth[^/]*\.(scope|service)(\/|$)/;

interface User {
  uid: number;
  username: string;
}

function currentUser(): User {
  try {
    return userInfo();
  } catch {
    // The uid is in no user database.
    const uid = process.getuid?.() ?? 0;
    return { uid, username: `${uid}` };
  }
}

/** logind names a user's file with C's escapes, as in `CORP\\\\ada`. */
function lingerFileOf(username: string): string {
  const bytes = Buffer.from(username).toString('latin1');
  return bytes.replace(/[\\"']/g, '\\$&').replace(/[\x7f-\xff]/g, (byte) => `\\${byte.charCodeAt(0).toString(8)}`);
}

/** logind's own rule. `properties` is what `loginctl show-session` prints of the manager. */
export function killsLogins(properties: string, username: string): boolean {
  const words = (name: string): string[] => new RegExp(`^${name}=(.+)$`, 'm').exec(properties)?.[1]?.split(' ') ?? [];
  const [excluded, only] = [words('KillExcludeUsers'), words('KillOnlyUsers')];
  if (excluded.length > 0 ? excluded.includes(username) : username === 'root') return false;
  return only.length > 0 ? only.includes(username) : words('KillUserProcesses').includes('yes');
}

export class Systemd implements Logout {
  private knownUser: User | undefined;

  /** `root` comes before each path of the system. */
  constructor(
    private readonly root = '',
    user?: User,
  ) {
    this.knownUser = user;
  }

  get lingers(): boolean {
    return existsSync(`${this.root}/var/lib/systemd/linger/${lingerFileOf(this.user.username)}`);
  }

  get lingerCommand(): string {
    return `sudo loginctl enable-linger ${shellWord(this.user.username)}`;
  }

  /** By default, polkit lets users do this for themselves. Returns whether the user lingers now. */
  async linger(): Promise<boolean> {
    if (!this.lingers) await this.ask('loginctl', '--no-ask-password', 'enable-linger', `${this.user.uid}`);
    return this.lingers;
  }

  /** Asks for a scope of its own, with its cgroup delegated, wherever that lasts at least as long as the present unit. */
  entryPoints(entry: EntryPoint, name: string): EntryPoint[] {
    if (!this.hasLastingManager && !IN_USER_MANAGER.test(this.cgroupOf('self'))) return [entry];
    const scope = ['--scope', '--quiet', '--collect', `--unit=${name}`, '--property=Delegate=yes'];
    const args = [this.managerFlag, ...scope, '--', entry.file, ...entry.args];
    return [{ ...entry, file: 'systemd-run', args, env: { ...entry.env, XDG_RUNTIME_DIR: this.runtime } }, entry];
  }

  async allowOutliving(): Promise<void> {
    if (!this.hasLastingManager && (await this.threatTo('self'))) await this.linger();
  }

  async leaveLogin(): Promise<void> {
    const cgroup = this.cgroupOf('self');
    const isInLogin = IN_LOGIN.test(cgroup) || IN_USER_MANAGER.test(cgroup);
    if (!isInLogin || IN_OWN_UNIT.test(cgroup) || !this.hasLastingManager) return;
    // This is the call that `systemd-run --scope` makes for itself. That command cannot move a running process.
    const manager = ['org.freedesktop.systemd1', '/org/freedesktop/systemd1', 'org.freedesktop.systemd1.Manager'];
    const properties = ['2', 'PIDs', 'au', '1', `${process.pid}`, 'CollectMode', 's', 'inactive-or-failed'];
    const scope = [`berth-daemon-${process.pid}.scope`, 'fail', ...properties, '0'];
    await this.ask('busctl', this.managerFlag, 'call', ...manager, 'StartTransientUnit', 'ssa(sv)a(sa(sv))', ...scope);
  }

  async problemOf(pid: number): Promise<string | undefined> {
    const threat = await this.threatTo(pid);
    if (!threat) return undefined;
    if (threat === 'manager')
      return `Terminals will end at your last logout, when systemd stops your user manager. Run: ${this.lingerCommand}`;
    const steps = [...(this.lingers ? [] : [this.lingerCommand]), 'berth shutdown', 'berth restore'];
    const cause = threat === 'login' ? 'logind has KillUserProcesses on' : "they run in another user's manager";
    return `Terminals will end with the login that started berth, since ${cause}. To start them anew outside it, run: ${steps.join(' && ')}`;
  }

  private get user(): User {
    this.knownUser ??= currentUser();
    return this.knownUser;
  }

  private get isRunning(): boolean {
    return existsSync(`${this.root}/run/systemd/system`);
  }

  private get runtime(): string {
    return `/run/user/${this.user.uid}`;
  }

  private get managerFlag(): string {
    return this.user.uid === 0 ? '--system' : '--user';
  }

  private get hasLastingManager(): boolean {
    if (!this.isRunning) return false;
    return this.user.uid === 0 || (this.lingers && existsSync(`${this.root}${this.runtime}/systemd`));
  }

  /** systemd uses version 2's tree, or version 1's that has its name. A tree that it does not use may be listed too. */
  private cgroupOf(pid: number | 'self'): string {
    const lines = this.isRunning ? readOrEmpty(`${this.root}/proc/${pid}/cgroup`) : '';
    return (/^0::(\/.+)$/m.exec(lines) ?? /^\d+:name=systemd:(.*)$/m.exec(lines))?.[1] ?? '';
  }

  /** The unit that a logout would stop, and the process with it. */
  private async threatTo(pid: number | 'self'): Promise<'manager' | 'other manager' | 'login' | undefined> {
    const cgroup = this.cgroupOf(pid);
    if (!IN_USER_MANAGER.test(cgroup) && !IN_LOGIN.test(cgroup)) return undefined;
    const other = await this.otherOwnerOf(cgroup);
    if (IN_USER_MANAGER.test(cgroup)) {
      if ((other ?? this).lingers) return undefined;
      return other ? 'other manager' : 'manager';
    }
    return killsLogins(await this.ask('loginctl', 'show-session'), (other ?? this.user).username) ? 'login' : undefined;
  }

  /** After `sudo -u` or `su`, a process stays in the units of whoever has logged in. */
  private async otherOwnerOf(cgroup: string): Promise<{ username: string; lingers: boolean } | undefined> {
    const uid = LOGIN_OWNER.exec(cgroup)?.[1];
    if (uid === undefined || Number(uid) === this.user.uid) return undefined;
    const properties = await this.ask('loginctl', 'show-user', uid);
    return { username: /^Name=(.*)$/m.exec(properties)?.[1] ?? uid, lingers: /^Linger=yes$/m.test(properties) };
  }

  /** A refusal is no error here: `problemOf` reports where a process has ended up. */
  private ask(program: string, ...args: string[]): Promise<string> {
    const env = { PATH: process.env.PATH ?? posixSystem.standardPath, XDG_RUNTIME_DIR: this.runtime };
    return promisify(execFile)(program, args, { env, timeout: CALL_MS }).then(
      ({ stdout }) => stdout,
      () => '',
    );
  }
}
