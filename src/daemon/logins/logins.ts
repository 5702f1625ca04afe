// Keeps terminals' login values current. A terminal follows the login that attaches to it. Other terminals take from a
// new login only the values that have gone stale. The SSH agent changes through a symlink; the other values wait in a
// file for the shell's hook.

import { existsSync, rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { readOrEmpty } from '../../platform/files.ts';
import { type Login, type LoginGroup, loginOf } from '../../protocol/login.ts';
import type { Paths } from '../../protocol/paths.ts';
import type { Hello } from '../../protocol/stream-schemas.ts';
import { OWNER } from '../base/owner.ts';
import { SerialQueue } from '../base/serial-queue.ts';
import { replaceFile } from '../commands/hook-files.ts';
import { loginFile, loginLines } from '../commands/shell-integration.ts';
import type { Launch } from '../launch/launch.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';
import { GROUPS, groupsExcept, hasGroup, staleGroups, valuesOf } from './login-rules.ts';
import { agentLink, isAgentAlive, linkedAgent, pointAgentLink, resolveAgentSocket } from './ssh-agent-link.ts';

const KEPT_LOGINS = 8;

interface TrackedLogin {
  /** Its SSH_AUTH_SOCK is the target of the terminal's link. */
  current: Login;
  /** The values that this daemon has sent to the hook. What an earlier daemon sent is unknown. */
  sent: Login;
  followed?: Hello;
}

export class Logins {
  /** Newest first, and in memory only. */
  private recent: Login[] = [];
  /** The sockets of SSH agents that no longer answer, as of the last new login. */
  private deadAgents = new Set<string>();
  private readonly tracked = new WeakMap<Launch, TrackedLogin>();
  private readonly queue = new SerialQueue();

  constructor(
    private readonly paths: Paths,
    private readonly registry: Registry,
    private readonly log: Logger,
  ) {}

  /** The owner has opened a terminal. Most often that is from the same login as before. */
  opened(given: Login): void {
    const login = this.resolve(given);
    if (!isDeepStrictEqual(login, this.recent[0])) this.addLogin(login);
  }

  /** Returns the terminal's current login values, for each group that `env` lacks. */
  missingFrom(env: Login, terminal: Terminal): Login {
    const [given, current] = [this.resolve(env), this.track(terminal)?.current ?? {}];
    const missing = GROUPS.filter((group) => !hasGroup(given, group));
    return loginOf(valuesOf(current, missing));
  }

  /** The owner's logins, the latest first. After a daemon restart only their terminals know of them. */
  latest(): Login[] {
    const own = this.registry.running().filter(({ opener }) => opener.id === OWNER.id);
    return [...this.recent, ...own.map((terminal) => this.track(terminal)?.current ?? {}).reverse()];
  }

  /** Makes the terminal follow the logins of its viewers. */
  watch(terminal: Terminal): void {
    const viewers = terminal.features.get(ViewerSet);
    viewers.on('active', ({ hello }) => this.follow(terminal, hello));
    viewers.on('joined', ({ hello }) => {
      this.follow(terminal, hello);
      if (!hello.watch) this.addLogin(this.loginIn(hello));
    });
  }

  /**
   * Replaces all of the terminal's login values with the viewer's, even by empty ones. Only a working SSH agent is
   * never dropped.
   */
  private follow(terminal: Terminal, hello: Hello): void {
    const tracked = this.track(terminal);
    if (hello.watch || !tracked || tracked.followed === hello) return;
    tracked.followed = hello;
    const login = this.loginIn(hello);
    const agent = login.SSH_AUTH_SOCK;
    const takesAgent = agent !== undefined && (existsSync(agent) || !this.exists(tracked.current.SSH_AUTH_SOCK));
    this.apply(
      terminal,
      login,
      GROUPS.filter((group) => (group === 'agent' ? takesAgent : hello.login)),
    );
  }

  /** Replaces SSH agents that are gone. Runs once a second, since a login may end long after the next one began. */
  tick(): void {
    const login = this.recent.find(({ SSH_AUTH_SOCK }) => this.exists(SSH_AUTH_SOCK));
    if (!login) return;
    const terminals = this.registry.running();
    const gone = new Set(this.agentsOf(terminals).filter((agent) => !this.exists(agent)));
    for (const terminal of terminals)
      if (gone.has(this.track(terminal)?.current.SSH_AUTH_SOCK ?? '')) this.refreshStale(terminal, login);
  }

  private addLogin(login: Login): void {
    if (Object.keys(login).length === 0) return;
    this.recent = [login, ...this.recent.filter((other) => !isDeepStrictEqual(other, login))].slice(0, KEPT_LOGINS);
    void this.queue.run(async () => {
      const agents = this.agentsOf(this.registry.running(), this.recent);
      const answered = await Promise.all(agents.map(isAgentAlive));
      this.deadAgents = new Set(agents.filter((agent, index) => !answered[index] && existsSync(agent)));
      for (const terminal of this.registry.running()) this.refreshStale(terminal, login);
      this.tick();
    });
  }

  private refreshStale(terminal: Terminal, login: Login): void {
    const tracked = this.track(terminal);
    if (!tracked) return;
    const state = {
      current: tracked.current,
      isAttached: terminal.features.get(ViewerSet).all.some(({ hello }) => hello.login && !hello.watch),
      isOpenedByOwner: terminal.opener.id === OWNER.id,
      runtimeDirectory: terminal.launch?.handle.held.launch.env.XDG_RUNTIME_DIR,
    };
    this.apply(
      terminal,
      login,
      staleGroups(state, login, (path) => this.exists(path)),
    );
  }

  private apply(terminal: Terminal, login: Login, groups: LoginGroup[]): void {
    const { id, fixedVariables } = terminal.record;
    const tracked = this.track(terminal);
    const values = valuesOf(
      login,
      groupsExcept(fixedVariables).filter((group) => groups.includes(group)),
    );
    if (!tracked) return;
    tracked.current = { ...tracked.current, ...values };
    if (values.SSH_AUTH_SOCK) {
      pointAgentLink(this.paths, id, values.SSH_AUTH_SOCK);
      values.SSH_AUTH_SOCK = agentLink(this.paths, id);
    }
    const hasChanges = Object.entries(values).some(([name, value]) => tracked.sent[name] !== value);
    if (hasChanges && terminal.running().handle.label.isHooked) this.sendToHook(terminal, tracked, values);
  }

  private sendToHook(terminal: Terminal, tracked: TrackedLogin, values: Login): void {
    const file = loginFile(this.paths, terminal.record.id);
    const unread = readOrEmpty(file).matchAll(/^(\w+)=(.*)$/gm);
    try {
      replaceFile(file, loginLines({ ...Object.fromEntries(Array.from(unread, (pair) => pair.slice(1))), ...values }));
    } catch (error) {
      return this.log.warn({ err: error, terminal: terminal.record.id }, 'login values not passed on');
    }
    if (Object.keys(tracked.sent).length === 0) terminal.once('ended', () => rmSync(file, { force: true }));
    Object.assign(tracked.sent, values);
  }

  private track({ launch, isRunning, record }: Terminal): TrackedLogin | undefined {
    if (!launch || !isRunning) return undefined;
    let tracked = this.tracked.get(launch);
    if (!tracked) {
      const current = { ...loginOf(launch.handle.held.launch.env), SSH_AUTH_SOCK: linkedAgent(this.paths, record.id) };
      tracked = { current, sent: {} };
      this.tracked.set(launch, tracked);
    }
    return tracked;
  }

  private agentsOf(terminals: Terminal[], logins: Login[] = []): string[] {
    const all = [...terminals.map((terminal) => this.track(terminal)?.current), ...logins];
    return [...new Set(all.flatMap((login) => login?.SSH_AUTH_SOCK || []))];
  }

  private exists(path: string | undefined): boolean {
    return path !== undefined && !this.deadAgents.has(path) && existsSync(path);
  }

  private loginIn({ login, agentSocket }: Hello): Login {
    return this.resolve({ ...login, SSH_AUTH_SOCK: agentSocket });
  }

  private resolve(env: Record<string, string | undefined>): Login {
    return loginOf({ ...env, SSH_AUTH_SOCK: resolveAgentSocket(this.paths, env.SSH_AUTH_SOCK) });
  }
}
