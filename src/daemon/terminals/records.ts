// What is stored about a terminal: enough to list it and start it anew after a reboot. Never its environment.

import type { Logger } from 'pino';
import type { Conversation } from '../../agents/definition.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { HandOvers } from '../../protocol/keeper.ts';
import type { Exit, TerminalInfo } from '../../protocol/schemas.ts';
import type { Database } from '../base/storage/database.ts';
import type { Label } from '../keepers/label.ts';
import type { ControlState } from './control-rules.ts';
import type { RestoreState } from './restore-state.ts';

export interface KillProgress {
  requestedAt: string;
  keepDetached: boolean;
  /** Processes seen to belong to the launch, as `pid@startTime`. */
  known: string[];
  isDone: boolean;
}

export interface AgentRecord {
  kind: string;
  /** The launch and the foreground group that it was seen in. Another run of it has another conversation. */
  epoch: number;
  group?: number;
  /** No later than its start. */
  since: string;
  conversation?: Conversation;
}

/** An agent's dialog that waits for an answer. */
export interface DialogRecord {
  /** Of its request for approval. */
  id: string;
  /** A hash of its text. */
  digest: string;
  /** The last typing before it opened, by the log's clock. */
  typedAt: number;
  createdAt: string;
}

export interface TerminalRecord extends Label, RestoreState {
  keeper: string;
  pid: number;
  marker: number;
  cgroup: string | null;
  grid: Grid;
  /** The grid was set by `resize`, so a viewer that reconnects after a daemon restart leaves it as it is. */
  isSizedByHand?: boolean;
  /** The viewer's colours that the program last had, so that it is told of each change once, also across daemons. */
  knownColors?: string;
  state: TerminalInfo['state'];
  exit: Exit | null;
  endedAt: string | null;
  kill: KillProgress | null;
  /** Of this launch, as last published. */
  handOvers?: HandOvers;
  /** A harness's recovery could not even be started. */
  recoveryFailed?: boolean;
  control?: ControlState;
  /** The status that was last published. */
  status?: TerminalInfo['status']['state'];
  statusSince?: string;
  /** That status is a result, and no person has looked at the terminal since. */
  isUnread?: boolean;
  /** The coding agent that runs here, or did when the terminal ended. */
  agent?: AgentRecord;
  dialog?: DialogRecord;
  /** The last launch that has shown the text by which its project knows that it is ready. */
  readyEpoch?: number;
}

/** A failed write is logged and nothing more: a full disk must not keep anyone from the shell that would free it. */
export class Records {
  constructor(
    private readonly database: Database,
    private readonly log: Logger,
  ) {}

  all(): TerminalRecord[] {
    const rows = this.database.prepare('SELECT record FROM terminals ORDER BY rowid').all() as { record: string }[];
    return rows.map(({ record }) => JSON.parse(record));
  }

  save(record: TerminalRecord): void {
    this.write(
      'INSERT INTO terminals VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record',
      record.id,
      JSON.stringify(record),
    );
  }

  delete(id: string): void {
    this.write('DELETE FROM terminals WHERE id = ?', id);
  }

  private write(sql: string, ...values: string[]): void {
    try {
      this.database.prepare(sql).run(...values);
    } catch (error) {
      this.log.error({ err: error, terminal: values[0] }, 'a terminal could not be stored');
    }
  }
}
