// Follows one launch's commands through its log: from the shell's marks where those can be trusted, and otherwise
// from what is typed at something that looks like a prompt. It does no I/O.

import { maskCredentials } from '../../common/credentials.ts';
import type { JournalRow } from '../../protocol/activity.ts';
import type { Exit } from '../../protocol/schemas.ts';
import type { Screen } from '../../screen/screen.ts';
import { OWNER } from '../base/owner.ts';
import { publicActor } from '../base/principal.ts';
import type { Note } from '../keepers/notes.ts';
import type { LogPoint, Moment } from '../launch/observer.ts';
import type { Command, CommandState } from './command-state.ts';
import type { JournalEntry } from './journal-store.ts';
import {
  type Anchor,
  anchorAtCursor,
  hasLeftLine,
  isAtShellPrompt,
  readTypedLine,
  textBeforeCursor,
} from './typed-line.ts';

const REPLACES_SHELL = /^exec +(-l +)?(\S*\/)?(\w*sh|"?\$(SHELL|0)"?)( +-+\w+)*$/;
const RECENT_COMMANDS = 4;
const MAX_COMMAND_LENGTH = 128 * 1024;

/** What a new row takes from its terminal. */
export type RowContext = Pick<JournalEntry, 'key' | 'terminal' | 'name' | 'workspace' | 'profile' | 'recording'>;

export interface CommandListener {
  context(point: LogPoint): RowContext;
  /** `prompt` is where it was typed, if that is known. */
  started(command: Command, point: LogPoint | Moment, prompt?: Anchor): void;
  ended(command: Command, point: LogPoint | Moment): void;
}

type Outcome = Pick<JournalRow, 'outcome' | 'exitCode' | 'signal'>;

const UNKNOWN: Outcome = { outcome: 'unknown', exitCode: null, signal: null };

function outcomeOf(status: string): Outcome {
  return /^\d{1,10}$/.test(status) ? { outcome: 'exited', exitCode: Number(status), signal: null } : UNKNOWN;
}

export class CommandTracker {
  constructor(
    private readonly own: CommandState,
    private readonly listener: CommandListener,
  ) {}

  get state(): Readonly<CommandState> {
    return this.own;
  }

  /** The command that is running. */
  get open(): Command | undefined {
    return this.state.recent.findLast(({ end }) => end === undefined);
  }

  /** The command that this exec started, if it is among the recent ones. */
  startedBy(exec: string): Command | undefined {
    return this.state.recent.find((command) => command.exec === exec);
  }

  /** Whether this exec's line has been sent to the prompt. */
  wasSubmitted(exec: string): boolean {
    return this.state.exec?.id === exec || this.startedBy(exec) !== undefined;
  }

  /** What is typed now is read by the shell's own line editor. */
  get isShellBack(): boolean {
    const { phase, hasReturned = false } = this.state;
    return phase === 'prompt' || (phase === 'between' && hasReturned);
  }

  /** Whether a person has half a line typed at the prompt. */
  hasDraft({ emulator }: Screen): boolean {
    const { anchors, hasTyped, phase, guess } = this.state;
    const isHooked = phase !== 'unhooked';
    const anchor = isHooked ? anchors[0] : guess?.anchor;
    if (isHooked && anchors.length > 1) return true;
    if (!hasTyped) return false;
    if (!anchor) return !isHooked;
    const { line, x } = anchorAtCursor(emulator);
    return line !== anchor.line || x !== anchor.x || /^\S/.test(readTypedLine(emulator, anchor));
  }

  note({ typing, exec, standIn, actor = OWNER }: Note, moment: Moment): void {
    const state = this.own;
    const { emulator } = moment.screen;
    if (exec) Object.assign(state, { exec: { ...exec, actor }, hasTyped: false, guess: undefined });
    if (standIn && !this.isShellBack) {
      state.standIn = standIn;
      this.unhooked(moment);
    }
    if (!typing) return;
    state.typist = actor;
    if (!state.hasTyped) state.typedFrom = typing.endsInPaste ? undefined : emulator.x;
    state.hasTyped = typing.endsInText;
    if (typing.cancels) state.exec = undefined;
    if (typing.isReplaced && !state.standIn && state.phase !== 'unhooked' && state.phase !== 'prompt')
      this.unhooked(moment);
    const [anchor] = state.anchors;
    if (state.phase === 'prompt') {
      if (state.historyNumber === 'late' && typing.enters && anchor)
        state.guess = { anchor, position: moment.position, isEntered: true };
      return;
    }
    // A shell with marks that reads while it runs a command is asking a question, unless it shows the prompt it had.
    const isQuestion =
      state.phase === 'between' ||
      (state.phase === 'running' && typing.toOwnShell && textBeforeCursor(emulator).slice(-2) !== state.promptEnd);
    if (!state.guess && typing.toShell && !isQuestion && isAtShellPrompt(emulator)) {
      state.guess = { anchor: anchorAtCursor(emulator), position: moment.position, cwd: typing.cwd, isEntered: false };
    }
    if (state.guess && typing.enters) state.guess.isEntered = true;
    else if (typing.cancels && !state.guess?.isEntered) state.guess = undefined;
  }

  /** Looks for an entered line after each step of output, since the next step may erase it. */
  stepped({ emulator }: Screen, moment: () => Moment): void {
    const { guess, phase } = this.state;
    if (!guess?.isEntered || !hasLeftLine(emulator, guess.anchor)) return;
    const line = readTypedLine(emulator, guess.anchor);
    this.own.guess = undefined;
    if (/^[\s*•]*$/.test(line)) return;
    emulator.addLandmark(guess.anchor.line);
    if (phase === 'prompt') this.begin(line, 'marker', moment());
    else {
      const command = this.create(line, 'estimated', { ...moment(), position: guess.position });
      command.entry = { ...command.entry, ...UNKNOWN, cwd: guess.cwd ?? command.entry.cwd };
      this.own.estimated = command;
      this.listener.started(command, moment(), guess.anchor);
    }
  }

  /** Handles the mark that ends a prompt. It carries only a position, so it needs no nonce, but counts only between trusted marks. */
  promptDrawn(isContinuation: boolean, detail: string, { screen }: Moment): void {
    const state = this.own;
    if (state.phase !== 'between' && state.phase !== 'prompt') return;
    state.anchors = [...(isContinuation ? state.anchors.slice(0, 1000) : []), anchorAtCursor(screen.emulator)];
    if (!isContinuation)
      Object.assign(state, {
        phase: 'prompt',
        historyNumber: detail === 'vi' ? '' : detail,
        hasViKeys: detail === 'vi',
        pasted: undefined,
        promptEnd: textBeforeCursor(screen.emulator).slice(-2),
      });
  }

  /** Handles bash's start mark: its newest history entry, and the previous command's status, which matters after a paste. */
  startedFromHistory(lastStatus: string, entry: string, moment: Moment): void {
    const { anchors, historyNumber } = this.state;
    const { emulator } = moment.screen;
    const [, number, kept] = /^ *(\d+)[ *] (.*)$/s.exec(entry) ?? [];
    const isKept = kept !== undefined && Number(number) >= Number(historyNumber);
    const shown = anchors.map((anchor, i) =>
      readTypedLine(emulator, anchor, anchors[i + 1]?.line ?? anchorAtCursor(emulator).line),
    );
    // Lines that were typed at continuation prompts are one command. Those of a paste are taken to be one each.
    const lines =
      this.state.pasted ?? (shown.length > 1 ? [shown.join('\n')] : (shown[0] ?? '').split('\n').filter(Boolean));
    const [first = ''] = lines.splice(0, 1);
    while (isKept && kept !== first && lines[0] && kept.includes(lines[0].trim())) lines.shift();
    this.finish(outcomeOf(lastStatus), moment);
    this.begin(isKept ? kept : first, 'marker', moment);
    Object.assign(this.own, { historyNumber: `${Number(number) + 1}`, pasted: lines });
  }

  begin(line: string, detectedBy: 'marker' | 'exec', moment: LogPoint): void {
    const state = this.own;
    this.finish(UNKNOWN, moment);
    const { exec, anchors } = state;
    const command = exec
      ? { ...this.create(exec.line, 'exec', moment, exec), exec: exec.id }
      : this.create(line, detectedBy, moment);
    Object.assign(state, {
      anchors: [],
      guess: undefined,
      estimated: undefined,
      exec: undefined,
      recent: [...state.recent.slice(1 - RECENT_COMMANDS), command],
    });
    if (state.phase !== 'unhooked') state.phase = 'running';
    this.listener.started(command, moment, anchors[0]);
    if (state.phase === 'running' && REPLACES_SHELL.test(command.entry.command)) this.unhooked(moment);
  }

  /** For the fresh terminal of an exec, whose program is the command. */
  beginAsProgram(exec: NonNullable<CommandState['exec']>, point: LogPoint): void {
    const { phase } = this.own;
    this.own.exec = exec;
    this.begin('', 'exec', point);
    // The program may be a shell with hooks, which is only starting.
    this.own.phase = phase;
  }

  /** No more marks will come, unless an `exec` has failed. */
  unhooked(moment: LogPoint): void {
    this.finish(UNKNOWN, moment);
    this.own.phase = 'unhooked';
  }

  /** Handles the end mark. `status` is the last command's, or empty. */
  returned(status: string, cwd: string, isFromHook: boolean, moment: Moment): void {
    const state = this.own;
    // An exec's line that the shell would not even start.
    if (state.exec && state.phase === 'prompt') this.begin('', 'exec', moment);
    this.finish(outcomeOf(status), moment);
    Object.assign(state, { cwd: cwd || state.cwd, anchors: [], guess: undefined });
    if (isFromHook || state.phase !== 'unhooked') state.phase = 'between';
    state.hasReturned ||= isFromHook;
  }

  /** If a signal ended the shell, the outcome of its command is unknown. */
  exited({ cause, code, signal }: Exit, isCommandItself: boolean, moment: LogPoint): void {
    const isObserved = cause === 'exited' || (isCommandItself && cause === 'signaled');
    this.finish(isObserved ? { outcome: cause, exitCode: code, signal } : UNKNOWN, moment);
  }

  private create(
    line: string,
    detectedBy: JournalEntry['detectedBy'],
    moment: LogPoint,
    exec?: CommandState['exec'],
  ): Command {
    const { actor = this.state.typist ?? OWNER, approval = null } = exec ?? {};
    const isPrivate = actor.kind === 'person' && detectedBy !== 'exec' && line.startsWith(' ');
    const entry: JournalEntry = {
      ...this.listener.context(moment),
      command: isPrivate ? '' : maskCredentials(line).slice(0, MAX_COMMAND_LENGTH).trimEnd(),
      cwd: this.state.cwd,
      actor: publicActor(actor),
      approval,
      detectedBy,
      startedAt: new Date(moment.time).toISOString(),
      endedAt: null,
      outcome: 'running',
      exitCode: null,
      signal: null,
    };
    return { entry, actor, start: moment.position };
  }

  private finish(outcome: Outcome, point: LogPoint): void {
    const command = this.open;
    if (!command) return;
    command.entry = { ...command.entry, ...outcome, endedAt: new Date(point.time).toISOString() };
    command.end = point.position;
    this.listener.ended(command, point);
  }
}
