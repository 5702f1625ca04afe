// With `restore.screens`, keeps each terminal's screen and history in a private file, one for each launch.
// A restored launch starts from an earlier launch's file and never writes to that, so a replay draws the same again.

import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { Logger } from 'pino';
import { codeOf } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { SerialQueue } from '../base/serial-queue.ts';
import { launchKey } from '../keepers/label.ts';
import type { Launch } from '../launch/launch.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { mayRunAgain } from './interruption-rules.ts';
import { drawingOf, MAX_SCREEN_BYTES, textToSave } from './screen-text.ts';

/** A screen is saved once it has been quiet for this long, but no sooner than the next after its last save. */
const IDLE_MS = 2000;
const MIN_INTERVAL_MS = 5000;
/** A screen that is never quiet is saved this often. */
const MAX_INTERVAL_MS = 30_000;
const SAVE_ALL_MS = 10_000;

/** Whether a restore may yet need its screen. */
function isWorthKeeping(record: TerminalRecord): boolean {
  const { state, ending, isShutDown } = record;
  return mayRunAgain(record) && (state !== 'exited' || Boolean(ending || isShutDown));
}

export class SavedScreens {
  /** The names of the files, which are the keys of their launches. */
  private readonly files = new Set<string>();
  private readonly saves = new WeakMap<Launch, { position?: number; at: number }>();
  /** One screen is saved at a time, so that many cost the daemon no more than one. */
  private readonly queue = new SerialQueue();

  constructor(
    private readonly folder: string,
    private readonly dependencies: { registry: Registry; config: ConfigFile; log: Logger },
  ) {
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      for (const name of readdirSync(folder)) this.files.add(name);
  }

  /** The epoch of the newest screen that a restore of this terminal can show. */
  newest({ id, epoch, restoration }: TerminalRecord): number | undefined {
    const isSaved = (one?: number): boolean => one !== undefined && this.files.has(launchKey({ id, epoch: one }));
    return this.isOn ? [epoch, restoration?.screen].find(isSaved) : undefined;
  }

  /** What a restored launch shows before its first output. A file that is damaged or gone gives nothing. */
  async drawingFor({ id, restoration }: TerminalRecord, grid: Grid): Promise<Uint8Array | undefined> {
    if (restoration?.screen === undefined) return undefined;
    try {
      const packed = await readFile(`${this.folder}/${launchKey({ id, epoch: restoration.screen })}`);
      const text = await promisify(gunzip)(packed, { maxOutputLength: MAX_SCREEN_BYTES });
      return drawingOf(text.toString(), grid, restoration.hidesScreen ?? false);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT')
        this.dependencies.log.warn({ err: error, terminal: id }, 'a saved screen is damaged');
      return undefined;
    }
  }

  /** Run once a second. */
  tick(): void {
    this.deleteUnneeded();
    if (this.queue.jobs > 0) return;
    void this.saveWhere(
      (launch, sinceSaveMs) => sinceSaveMs >= (launch.sinceOutputMs < IDLE_MS ? MAX_INTERVAL_MS : MIN_INTERVAL_MS),
    );
  }

  /** Saves every screen that has changed, or as many as it can in a few seconds. */
  saveAll(): Promise<void> {
    return Promise.race([this.saveWhere(() => true), sleep(SAVE_ALL_MS, undefined, { ref: false })]);
  }

  deleteUnneeded(): void {
    for (const name of this.files) {
      const [id = '', epoch, ...rest] = name.split('.');
      const { record } = this.dependencies.registry.byId(id) ?? {};
      const isCurrent = rest.length === 0 && [record?.epoch, record?.restoration?.screen].includes(Number(epoch));
      if (this.isOn && record && isCurrent && isWorthKeeping(record)) continue;
      rmSync(`${this.folder}/${name}`, { force: true, recursive: true });
      this.files.delete(name);
    }
  }

  private get isOn(): boolean {
    return this.dependencies.config.settings.restore.screens;
  }

  private async saveWhere(isDue: (launch: Launch, sinceSaveMs: number) => boolean): Promise<void> {
    if (!this.isOn) return;
    const due = this.dependencies.registry.all().filter(({ launch, record }) => {
      if (!launch || record.kill || !isWorthKeeping(record) || !launch.handle.isReachable) return false;
      const { position, at } = this.lastSave(launch);
      return position !== launch.state.screenPosition && isDue(launch, performance.now() - at);
    });
    await Promise.all(due.map((terminal) => this.queue.run(() => this.save(terminal))));
  }

  /** A new daemon goes by the file's time, so that it need not wake every parked screen. */
  private lastSave(launch: Launch): { position?: number; at: number } {
    let last = this.saves.get(launch);
    if (last) return last;
    const savedAt = statSync(`${this.folder}/${launch.handle.key}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const position = savedAt > launch.state.activeAt ? launch.state.screenPosition : undefined;
    last = { position, at: performance.now() - MIN_INTERVAL_MS };
    this.saves.set(launch, last);
    return last;
  }

  private async save({ launch }: Terminal): Promise<void> {
    if (!launch || this.lastSave(launch).position === launch.state.screenPosition) return;
    const { key } = launch.handle;
    const partial = `${this.folder}/${key}.partial`;
    let position: number | undefined;
    try {
      const text = await launch.withScreen((screen) => {
        position = launch.state.screenPosition;
        return textToSave(screen);
      });
      if (text !== '') {
        mkdirSync(this.folder, { recursive: true, mode: 0o700 });
        await writeFile(partial, await promisify(gzip)(text, { level: 3 }), { mode: 0o600, flush: true });
        await rename(partial, `${this.folder}/${key}`);
        this.files.add(key);
      } else if (this.files.delete(key)) rmSync(`${this.folder}/${key}`, { force: true });
    } catch (error) {
      position = undefined;
      this.files.add(`${key}.partial`);
      if (!launch.isClosed) this.dependencies.log.warn({ err: error, key }, 'a screen could not be saved');
    }
    this.saves.set(launch, { position, at: performance.now() });
    // The terminal may have been removed meanwhile.
    this.deleteUnneeded();
  }
}
