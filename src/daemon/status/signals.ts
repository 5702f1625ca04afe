// What programs say of themselves: status reports (OSC 7501), progress (OSC 9;4) and notifications.

import type { Signal } from '../../screen/context.ts';
import { KITTY_NOTIFICATION, parseChunk } from '../../screen/kitty-notifications.ts';
import { addChunk, type UnfinishedNotification } from './notification-chunks.ts';

export type ReportedState = 'idle' | 'working' | 'blocked' | 'done' | 'error';

export interface ReportedStatus {
  state: ReportedState;
  message: string | null;
}

export interface Signals {
  /** One for each app and id, in the order in which they began. Ids nest with `/`. */
  reports: [id: string, status: ReportedStatus & { app?: string }][];
  progress?: ReportedStatus;
  /** With an `id`, its program can close it. */
  notification?: { message: string | null; time: number; id?: string };
  unfinished?: UnfinishedNotification[];
}

const MAX_REPORT_BYTES = 4096;
const MAX_REPORTS = 64;
const MAX_MESSAGE_LENGTH = 500;
const PROGRESS_STATES: Record<string, ReportedState> = { 1: 'working', 2: 'error', 3: 'working', 4: 'blocked' };

export function normalizeMessage(text: string): string | null {
  return (
    [
      ...text
        .slice(0, 2 * MAX_MESSAGE_LENGTH)
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim(),
    ]
      .slice(0, MAX_MESSAGE_LENGTH)
      .join('') || null
  );
}

const fromBase64 = (text = ''): string => Buffer.from(text, 'base64').toString();

function fieldsOf(text: string): Map<string, string> {
  return new Map(
    Array.from(text.matchAll(/(?:^|:) *(\w+) *=([^:]*)/g), ([, key = '', value = '']) => [key, value.trim()]),
  );
}

function applyReport(signals: Signals, text: string): void {
  const fields = fieldsOf(Buffer.byteLength(text) <= MAX_REPORT_BYTES ? text : '');
  const [state = '', id = '', app] = ['state', 'id', 'app'].map((key) => fields.get(key));
  const { reports } = signals;
  // A report that names no app is taken to be from the same program.
  const isSameApp = (other: string | undefined): boolean => (other ?? app) === (app ?? other);
  if (state === 'clear') {
    const isUnder = (other: string): boolean => id === '' || `${other}/`.startsWith(`${id}/`);
    signals.reports = reports.filter(([other, status]) => !(isUnder(other) && isSameApp(status.app)));
  } else if (/^(idle|working|blocked|done|error)$/.test(state)) {
    const message = normalizeMessage(fromBase64(fields.get('msg') ?? fields.get('title')));
    const earlier = reports.find(([other, status]) => other === id && isSameApp(status.app));
    const status = { state: state as ReportedState, message, app: app ?? earlier?.[1].app };
    if (earlier) earlier[1] = status;
    else signals.reports = [...reports.slice(1 - MAX_REPORTS), [id, status]];
  }
}

function messageOf(titleAndBody: string[]): string | null {
  return normalizeMessage(titleAndBody.filter(Boolean).join(': '));
}

function applyChunk(signals: Signals, text: string, time: number): void {
  const chunk = parseChunk(text);
  const { id } = chunk;
  if (chunk.type === 'close') {
    if (id !== undefined && id === signals.notification?.id) signals.notification = undefined;
    return;
  }
  signals.unfinished ??= [];
  const message = messageOf(addChunk(signals.unfinished, chunk) ?? []);
  if (message) signals.notification = { message, time, id };
}

export function applySignal(signals: Signals, signal: Signal, time: number): void {
  const [isProgress, kind = '', percent] = (signal.id === 9 && /^4(?:;(\d)?(?:;(\d{1,3}))?|$)/.exec(signal.text)) || [];
  if (signal.id === 7501) applyReport(signals, signal.text);
  else if (signal.id === KITTY_NOTIFICATION) applyChunk(signals, signal.text, time);
  else if (isProgress) {
    const state = PROGRESS_STATES[kind];
    signals.progress = state && { state, message: percent && kind !== '3' ? `${percent}%` : null };
  } else {
    // A bell often follows a notification, and says less.
    const earlier = time - (signals.notification?.time ?? 0) < 1000 ? signals.notification : undefined;
    const message = messageOf(signal.id === 777 ? signal.text.split(';').slice(1) : [signal.text]);
    signals.notification = message ? { message, time } : { message, ...earlier, time };
  }
}

/** Drops a program's signals when it ends. `done` and `error` stay until the next command. */
export function clearRunningSignals(signals: Signals): void {
  signals.reports = signals.reports.filter(([, { state }]) => state === 'done' || state === 'error');
  signals.progress = signals.notification = signals.unfinished = undefined;
}
