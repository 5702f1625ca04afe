// All keepers of this installation. New terminals go to one of the current version; any other serves its own until they are gone.

import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { platform } from '../../platform/index.ts';
import { ownResources, resourcesOf } from '../../platform/resources.ts';
import { system } from '../../platform/system.ts';
import { BerthError, isOutOfDescriptors } from '../../protocol/errors.ts';
import { type EntryPoint, KEEPER_VERSION } from '../../protocol/keeper.ts';
import type { Paths } from '../../protocol/paths.ts';
import { attainable, canGive, type Resources } from '../../protocol/resources.ts';
import { describeBuild } from '../base/build.ts';
import { filesOf, isKeeperAlive, keeperIds } from './discovery.ts';
import { LaunchHandle } from './launch-handle.ts';
import { KeeperLink } from './link.ts';
import { startSuccessor } from './successor.ts';

/** How long the daemon's start waits for a keeper that is slow. Its terminals join whenever it answers. */
const DISCOVERY_MS = 2000;
const START_MS = 60_000;
const GOODBYE_MS = 1000;

/** Resolves when the keeper has answered or died, or after `ms`. */
function answeredOrDead(link: KeeperLink, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    const done = (): void => resolve(clearTimeout(timer));
    link.once('hello', done).once('dead', done);
  });
}

export class KeeperPool extends EventEmitter<{ hello: [keeper: string, LaunchHandle[]]; dead: [keeper: string] }> {
  readonly links = new Map<string, KeeperLink>();
  private readonly daemonEntry: EntryPoint;
  private readonly keeperFile: string;
  private warning: string | undefined;
  private storedKeys: (keeper: string) => string[] = () => [];

  constructor(
    private readonly paths: Paths,
    daemonFile: string,
  ) {
    super();
    const env = { ...paths.env, HOME: system.accountVariables().HOME, PATH: platform.standardPath };
    this.daemonEntry = { file: process.execPath, args: [...process.execArgv, daemonFile], env, log: paths.log };
    this.keeperFile = join(dirname(daemonFile), 'keeper.js');
  }

  /** `storedKeys` returns the keys of a keeper's launches according to the database. */
  async discover(storedKeys: (keeper: string) => string[]): Promise<void> {
    this.storedKeys = storedKeys;
    void this.leaveLogin();
    await Promise.all(keeperIds(this.paths).map((id) => answeredOrDead(this.link(id), DISCOVERY_MS)));
  }

  /**
   * Returns a keeper for a new terminal: one that can give it these resources, or as much as a new keeper could. Calls
   * must not overlap.
   */
  async current(wanted?: Resources): Promise<KeeperLink> {
    const own = ownResources();
    const running = this.newest(wanted ?? own) ?? this.newest(attainable(wanted ?? own, own));
    if (running) return running;
    const id = randomBytes(4).toString('hex');
    const missing = [process.execPath, this.keeperFile].find((path) => !existsSync(path));
    if (missing)
      throw new BerthError(
        'launch_failed',
        `A keeper cannot be started, since ${missing} is gone. Run: berth daemon restart`,
      );
    // An installation in the temporary directory is not meant to last. One in BERTH_HOME may not be.
    const logout = this.paths.state.startsWith(join(tmpdir(), '/')) ? undefined : platform.logout;
    if (!this.paths.env.BERTH_HOME) await logout?.allowOutliving();
    await this.leaveLogin();
    let failure: unknown;
    for (const way of platform.detachedEntryPoints(this.keeperEntry(id), `berth-keeper-${id}`)) {
      let isStarting = true;
      const stopWaiting = (cause?: unknown): void => {
        failure ??= cause;
        isStarting = false;
      };
      platform.startDetached(way).once('error', stopWaiting).once('exit', stopWaiting);
      const link = this.link(id, () => isStarting);
      await answeredOrDead(link, START_MS);
      stopWaiting();
      if (!link.isReachable) continue;
      this.warning = await logout?.problemOf(link.pid);
      return link;
    }
    if (isOutOfDescriptors(failure)) throw failure;
    throw new BerthError(
      'launch_failed',
      `A keeper could not be started. See ${this.paths.log}, and run berth doctor.`,
    );
  }

  /** Says once that a logout would end the terminals of the newest keeper. */
  takeWarning(): string | undefined {
    const { warning } = this;
    this.warning = undefined;
    return warning;
  }

  /** Disconnects from keepers that hold no terminal and will get none. They then exit. */
  retireIdle(): void {
    for (const link of this.links.values()) {
      if (link === this.newest() || !link.isReachable || link.followers.size > 0) continue;
      link.close();
      this.links.delete(link.id);
    }
  }

  /** A system shutdown signals each process once. A successor that started after that would miss it, and live on. */
  stopReplacing(): void {
    for (const link of this.links.values()) link.isGoingDown = true;
  }

  async sayGoodbye(): Promise<void> {
    const answers = Array.from(this.links.values(), (link) => link.call('goodbye', {}));
    await Promise.race([Promise.allSettled(answers), new Promise((resolve) => setTimeout(resolve, GOODBYE_MS))]);
    for (const link of this.links.values()) link.close();
  }

  /** For a forced shutdown. While its lock is held, the pid is the keeper's, unless a successor has yet to answer. */
  killUnreachable(): void {
    for (const link of this.links.values()) {
      if (!link.isReachable && !link.handOver?.attempts && link.pid > 0 && isKeeperAlive(link.files))
        process.kill(link.pid, 'SIGKILL');
    }
  }

  /** Programs wait for a daemon to read their output, so it has to outlive a logout too. A supervisor's stays where it is. */
  private async leaveLogin(): Promise<void> {
    if (!describeBuild().foreground) await platform.logout?.leaveLogin();
  }

  private newest(wanted?: Resources): KeeperLink | undefined {
    const serves = ({ pid }: KeeperLink): boolean => !wanted || canGive(resourcesOf(pid) ?? wanted, wanted);
    return [...this.links.values()].findLast(
      (link) => link.isReachable && link.version === KEEPER_VERSION && serves(link),
    );
  }

  private keeperEntry(id: string): EntryPoint {
    const { socket, lock } = filesOf(this.paths, id);
    return { ...this.daemonEntry, args: [this.keeperFile, socket, lock] };
  }

  private link(id: string, isStarting?: () => boolean): KeeperLink {
    const files = filesOf(this.paths, id);
    const link = new KeeperLink(id, files, this.daemonEntry, {
      isStarting,
      storedKeys: () => this.storedKeys(id),
      startSuccessor: (launches, attempt) =>
        startSuccessor({
          keeper: this.keeperEntry(id),
          daemon: this.daemonEntry,
          lockPath: files.lock,
          launches,
          attempt,
        }),
    });
    this.links.set(id, link);
    link.on('hello', (terminals) =>
      this.emit(
        'hello',
        id,
        terminals.map((held) => new LaunchHandle(link, held)),
      ),
    );
    link.on('dead', () => {
      this.links.delete(id);
      for (const path of Object.values(files)) rmSync(path, { force: true });
      this.emit('dead', id);
    });
    return link;
  }
}
