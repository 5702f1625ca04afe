// The settings in force. A change to the file applies without a restart; a mistake in it changes nothing.

import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type * as z from 'zod';
import { KiB } from '../../../common/bytes.ts';
import { parseDuration, parseSize } from '../../../common/units.ts';
import type { Config } from '../../../protocol/config.ts';
import { BerthError, codeOf, messageOf } from '../../../protocol/errors.ts';
import { type ConfigProblem, formatProblems, parseToml } from './parse.ts';

const MAX_FILE_BYTES = 64 * KiB;

/** Some settings are asked for at each key. Pass only those of the config, since every text is remembered. */
function remembering(parse: (text: string) => number): (text: string) => number {
  const known = new Map<string, number>();
  return (text) => known.get(text) ?? (known.set(text, parse(text)).get(text) as number);
}

/** Parses a duration that the schema has already checked. "off" is forever. */
export const milliseconds = remembering((duration) => parseDuration(duration) ?? Number.POSITIVE_INFINITY);
export const bytes = remembering((size) => parseSize(size) ?? 0);

export type ConfigFile = SettingsFile<Config>;

export class SettingsFile<Settings> {
  settings: Settings;
  problem: string | null = null;
  /** Problems that do not stop the file from being used. */
  warning: string | null = null;
  private version = '';

  constructor(
    readonly path: string,
    private readonly schema: z.ZodType<Settings>,
    /** The path of a copy of the last valid file, so that a restart does not fall back to the defaults. */
    private readonly lastGood: string,
    private readonly review: (settings: Settings) => ConfigProblem[] = () => [],
  ) {
    try {
      this.settings = parseToml(schema, readFileSync(lastGood), lastGood);
    } catch {
      this.settings = schema.parse({});
    }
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
      this.adopt(readFileSync(this.path));
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') {
        this.problem = error instanceof BerthError ? error.message : `${this.path}: ${messageOf(error)}`;
      } else if (this.version !== 'absent') {
        this.version = 'absent';
        this.adopt(Buffer.alloc(0));
      }
    }
  }

  private adopt(text: Buffer): void {
    this.settings = parseToml(this.schema, text, this.path);
    this.problem = null;
    this.warning = formatProblems(this.review(this.settings), text, this.path) || null;
    try {
      if (text.length > 0) writeFileSync(this.lastGood, text);
      else rmSync(this.lastGood, { force: true });
    } catch {
      // The disk is full. The settings still apply.
    }
  }
}
