import type { Logger } from 'pino';
import type { Paths } from '../protocol/paths.ts';
import type { ConfigFile, SettingsFile } from './config/file.ts';
import type { EventLog } from './events.ts';
import type { Journal } from './journal/journal.ts';
import type { Pacer } from './pacer.ts';
import type { Library } from './recordings/library.ts';
import type { Harness } from './status/rules.ts';
import type { Breadcrumbs } from './terminals/breadcrumbs.ts';

/** What all parts of the daemon share. */
export interface Services {
  paths: Paths;
  log: Logger;
  config: ConfigFile;
  userRules: SettingsFile<{ harness: Harness[] }>;
  /** The user's status rules, then the built-in ones. */
  rules(): Harness[];
  events: EventLog;
  journal: Journal;
  library: Library;
  pacer: Pacer;
  breadcrumbs: Breadcrumbs;
}
