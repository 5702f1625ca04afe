import type { Logger } from 'pino';
import type { Paths } from '../protocol/paths.ts';
import type { ConfigFile } from './config/file.ts';
import type { EventLog } from './events.ts';
import type { Pacer } from './pacer.ts';
import type { Breadcrumbs } from './terminals/breadcrumbs.ts';

/** What all parts of the daemon share. */
export interface Services {
  paths: Paths;
  log: Logger;
  config: ConfigFile;
  events: EventLog;
  pacer: Pacer;
  breadcrumbs: Breadcrumbs;
}
