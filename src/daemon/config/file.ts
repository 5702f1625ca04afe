// The settings in force. A change to the file applies without a restart; a mistake in it changes nothing.

import { readFileSync, statSync } from 'node:fs';
import { KiB } from '../../protocol/bytes.ts';
import { type Config, type ConfigReport, configSchema } from '../../protocol/config.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import { parseDuration, parseSize } from '../../protocol/units.ts';
import { parseConfig } from './parse.ts';

const MAX_FILE_BYTES = 64 * KiB;

/** For a setting that the schema has already checked. "off" is forever. */
export const milliseconds = (duration: string): number => parseDuration(duration) ?? Number.POSITIVE_INFINITY;
export const bytes = (size: string): number => parseSize(size) ?? 0;

export class ConfigFile {
  settings: Config = configSchema.parse({});
  problem: string | null = null;
  private version = '';

  constructor(readonly path: string) {
    this.refresh();
  }

  /** Costs one `stat` unless the file has changed. */
  refresh(): void {
    try {
      const stats = statSync(this.path);
      const version = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
      if (version === this.version) return;
      this.version = version;
      if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new Error('it must be a file of at most 64 KiB');
      this.settings = parseConfig(readFileSync(this.path), this.path);
      this.problem = null;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') {
        this.problem = error instanceof BerthError ? error.message : `${this.path}: ${messageOf(error)}`;
      } else if (this.version !== 'absent') {
        Object.assign(this, { settings: configSchema.parse({}), problem: null, version: 'absent' });
      }
    }
  }

  report(): ConfigReport {
    return { path: this.path, settings: this.settings, problem: this.problem };
  }
}
