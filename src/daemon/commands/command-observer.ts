// Reads a launch's log for its commands, writes them to the journal, and tells other features of them.

import { EventEmitter } from 'node:events';
import { hostname } from 'node:os';
import type { Exit } from '../../protocol/schemas.ts';
import { clearLeftovers } from '../../screen/controls.ts';
import { changeProperty, DIRECTORY, directoryPayload } from '../../screen/properties.ts';
import type { Screen } from '../../screen/screen.ts';
import { OWNER } from '../base/owner.ts';
import type { LaunchHandle } from '../keepers/launch-handle.ts';
import type { Note } from '../keepers/notes.ts';
import type { Launch } from '../launch/launch.ts';
import type { LogObserver, LogPoint, Moment } from '../launch/observer.ts';
import type { Tail } from '../launch/tail.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import type { Command, CommandState } from './command-state.ts';
import { initialCommandState } from './command-state.ts';
import type { RowContext } from './command-tracker.ts';
import { CommandTracker } from './command-tracker.ts';
import type { Journal } from './journal.ts';
import type { JournalEntry } from './journal-store.ts';
import type { Mark } from './marks.ts';
import { parseMark } from './marks.ts';
import { beginSpan, endSpan } from './output-spans.ts';

export interface SavedCommands {
  tracker: CommandState;
  /** The nonce of an exec's line that prints its own marks. */
  execNonce?: string;
  /** Rows that the journal could not store. The log that would write them again is gone after this checkpoint. */
  unwrittenRows: JournalEntry[];
}

interface CommandEvents {
  started: [Command, LogPoint];
  ended: [Command, LogPoint];
  /** The shell has marked that it starts a line. */
  lineStarted: [];
  /** The shell has marked that it is back. */
  shellReturned: [];
}

export interface CommandObserverDependencies {
  handle: Pick<LaunchHandle, 'key' | 'label'>;
  journal: Pick<Journal, 'record' | 'unwrittenRows'>;
  /** The terminal as it is now, since it may have been renamed. */
  record(): TerminalRecord;
  /** Returns the active recording, and the offset in it of this time of the log. */
  recordingAt(logTime: number): JournalEntry['recording'];
}

export class CommandObserver extends EventEmitter<CommandEvents> implements LogObserver<SavedCommands> {
  readonly tracker: CommandTracker;
  private execNonce: string | undefined;

  constructor(
    saved: SavedCommands | undefined,
    private readonly dependencies: CommandObserverDependencies,
  ) {
    super();
    const { handle, journal } = dependencies;
    this.execNonce = saved?.execNonce;
    this.tracker = new CommandTracker(saved?.tracker ?? initialCommandState(handle.label), {
      context: ({ position, logTime }) => this.rowContext(position, logTime),
      started: (command, point, prompt) => {
        if ('screen' in point) beginSpan(point.screen, command, prompt);
        this.emit('started', command, point);
        journal.record(command.entry);
      },
      ended: (command, point) => {
        if ('screen' in point) endSpan(point.screen);
        this.emit('ended', command, point);
        journal.record(command.entry);
      },
    });
    for (const entry of saved?.unwrittenRows ?? []) journal.record(entry);
  }

  /** `position` makes the row's key, by which replay finds the same row. */
  rowContext(position: number | string, logTime: number): RowContext {
    const { handle, record, recordingAt } = this.dependencies;
    const { id: terminal, name, workspace, profile } = record();
    return { key: rowKey(handle.key, position), terminal, name, workspace, profile, recording: recordingAt(logTime) };
  }

  launched(point: LogPoint, tail: Tail): void {
    const { exec, requestId, opener = OWNER } = this.dependencies.handle.label;
    if (!exec) return;
    this.tracker.beginAsProgram(
      { id: requestId ?? '', line: exec.line, approval: exec.approval, actor: opener },
      point,
    );
    tail.keepStart(0, true);
  }

  stepped(screen: Screen, moment: () => Moment): void {
    this.tracker.stepped(screen, moment);
  }

  note(note: Note, moment: Moment): void {
    if (note.exec) this.execNonce = note.exec.nonce;
    this.tracker.note(note, moment);
  }

  mark(payload: string, moment: Moment): void {
    const { tracker } = this;
    const mark = parseMark(payload);
    const { nonce, kind, detail } = mark;
    const isFromHook = nonce === this.dependencies.handle.label.nonce;
    if (kind === 'ready' || kind === 'more') return tracker.promptDrawn(kind === 'more', detail, moment);
    // A shell that cannot load its hook says so with no nonce, since its transcript would keep one.
    if (kind === 'unhooked' && tracker.state.phase === 'between' && !tracker.state.hasReturned)
      return tracker.unhooked(moment);
    if (!nonce || (!isFromHook && nonce !== this.execNonce) || kind === 'stdout' || kind === 'stderr') return;
    if (kind === 'unhooked') tracker.unhooked(moment);
    else if (kind === 'end') this.markEnd(mark, isFromHook, moment);
    else this.markStart(mark, moment);
    moment.tail.noteEnds(tracker.state.recent);
  }

  exited(exit: Exit, point: LogPoint): void {
    this.tracker.exited(exit, Boolean(this.dependencies.handle.label.exec), point);
  }

  save(): SavedCommands {
    const { handle, journal } = this.dependencies;
    const unwrittenRows = journal.unwrittenRows(handle.label.id);
    return { tracker: this.tracker.state, execNonce: this.execNonce, unwrittenRows };
  }

  private markStart({ kind, detail, text }: Mark, moment: Moment): void {
    const { tracker } = this;
    this.emit('lineStarted');
    const [prompt] = tracker.state.anchors;
    if (prompt) moment.screen.emulator.addLandmark(prompt.line);
    if (kind === 'history') tracker.startedFromHistory(detail, text, moment);
    else tracker.begin(text, 'marker', moment);
    if (tracker.open) moment.tail.keepStart(moment.position, tracker.open.exec !== undefined);
  }

  private markEnd({ detail: status, text: cwd }: Mark, isFromHook: boolean, moment: Moment): void {
    if (this.tracker.open) clearLeftovers(moment.screen);
    this.tracker.returned(status, cwd, isFromHook, moment);
    if (isFromHook && cwd) reportDirectory(moment.screen, cwd);
    this.execNonce = undefined;
    this.emit('shellReturned');
  }
}

/** Few shells report their directory by themselves. */
function reportDirectory(screen: Screen, cwd: string): void {
  const payload = directoryPayload(hostname(), cwd);
  if (screen.settings.properties.get(DIRECTORY) !== payload) changeProperty(screen, payload);
}

export function rowKey(launchKey: string, position: number | string): string {
  return `${launchKey}@${position}`;
}

export function commandsOf(launch: Launch): CommandTracker {
  return launch.observer(CommandObserver).tracker;
}
