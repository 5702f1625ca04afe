// `berth-terminal/client`. What is exported here is public, and stays.

import { Client } from './client.ts';
import { LocalTransport } from './local.ts';

export type { ExecRequest, Executed, JournalQuery, JournalRow, Recording } from '../protocol/activity.ts';
export { BerthError, type ErrorCode } from '../protocol/errors.ts';
export type { Grid } from '../protocol/grid.ts';
export type {
  BerthEvent,
  DaemonStatus,
  Exit,
  Killed,
  OpenRequest,
  Reading,
  ReadRequest,
  TerminalInfo,
  Waited,
  WaitRequest,
  WriteRequest,
  Written,
} from '../protocol/schemas.ts';
export type { Attachment, AttachOptions, Closed, Output, Snapshot } from './attachment.ts';
export type { Client };

export interface ConnectOptions {
  /** The installation, as BERTH_HOME gives it. By default it is found as the command line finds it. */
  home?: string;
  /** Told of something the user should know, such as a mistake in the config. */
  onWarning?(warning: string): void;
}

/** A client of this machine's daemon, which is started when a call needs it. */
export function connect({ home, onWarning }: ConnectOptions = {}): Client {
  return new Client(new LocalTransport(home), onWarning);
}
