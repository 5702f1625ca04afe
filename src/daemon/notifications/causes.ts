// The things that wait for a person, each once, and what a notification says of them. Pure.

import { maskCredentials } from '../../common/credentials.ts';
import { printable } from '../../common/text.ts';
import { describeAsk, describeAsker } from '../../protocol/actors.ts';
import { needsAttention, routeToNews, routeToRequest } from '../../protocol/attention.ts';
import { fullName, hostOf } from '../../protocol/names.ts';
import type { Notification } from '../../protocol/notifications.ts';
import type { Approval, InputRequest } from '../../protocol/requests.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import type { WorkspaceRef } from '../base/principal.ts';

type Request = Approval | InputRequest;
type State = TerminalInfo['status']['state'];

export interface Cause extends WorkspaceRef {
  /** The id of the request, or of the terminal whose status this is. */
  id: string;
  host: string;
  /** The terminal that waits, or else the name of the agent that does. */
  subject: string;
  state: State;
  /** A person is looking at the terminal that waits. */
  isInView: boolean;
  /** The names of those people. */
  viewedBy: string[];
  /** The fragment of the web app's URL that shows it. */
  route: string;
  /** A coding agent says that it is blocked, and its dialog may have yet to show. */
  mayBecomeRequest?: boolean;
  notification: Notification;
}

const MAX_TEXT_LENGTH = 200;
/** More than this many at once become one notification. */
const MAX_AT_ONCE = 3;
export const STATE_WORDS: Partial<Record<State, string>> = {
  blocked: 'needs you',
  maybe_blocked: 'may need you',
  done: 'is done',
  error: 'failed',
};

function line(text: string): string {
  const characters = [...printable(maskCredentials(text).replace(/\s+/g, ' ').trim())];
  return characters.length > MAX_TEXT_LENGTH
    ? `${characters.slice(0, MAX_TEXT_LENGTH - 1).join('')}…`
    : characters.join('');
}

function lookersOf(terminal: TerminalInfo | undefined): Pick<Cause, 'isInView' | 'viewedBy'> {
  return { isInView: terminal?.inView ?? false, viewedBy: terminal?.viewedBy ?? [] };
}

function ofStatus(terminal: TerminalInfo): Cause {
  const { id, host, workspace, profile, status, lastLine } = terminal;
  const { state, source, message } = status;
  // After a shell's command, the last line is only the prompt.
  const said = message ?? (source === 'shell' ? '' : lastLine);
  const title = line(`${fullName(terminal)} ${STATE_WORDS[state]}`);
  const notification = { title, body: line(said), terminal: id, isRequest: false, isRepeat: source === 'notification' };
  const news = {
    state,
    route: routeToNews(terminal),
    mayBecomeRequest: Boolean(terminal.agent) && state === 'blocked',
  };
  return { id, host, workspace, profile, subject: id, ...news, ...lookersOf(terminal), notification };
}

/** The terminals that a request keeps waiting, that of the asking agent first. */
function terminalsOf({ origin, terminal }: Request): string[] {
  return [origin?.terminal ?? [], terminal ?? []].flat();
}

function ofRequest(request: Request, terminals: TerminalInfo[]): Cause {
  const { id, workspace, profile, actor } = request;
  const [subject = actor.name] = terminalsOf(request);
  const dialog = 'dialog' in request ? request.dialog : undefined;
  const where = 'prompt' in request ? ` in ${fullName(request)}` : '';
  const notification = {
    title: line(`${describeAsker(request)} ${describeAsk(request)}${where}`),
    body: line('prompt' in request ? (request.prompt ?? request.reason) : request.command || (dialog?.question ?? '')),
    terminal: dialog ? request.terminal : null,
    isRequest: true,
    isRepeat: false,
  };
  const lookers = lookersOf(terminals.find((one) => one.id === subject));
  const route = routeToRequest(id);
  return { id, host: hostOf(id), workspace, profile, subject, state: 'blocked', route, ...lookers, notification };
}

/** A terminal that is blocked by a request is listed by that request alone. */
export function causesOf(terminals: TerminalInfo[], requests: Request[]): Cause[] {
  const asking = new Set(requests.flatMap(terminalsOf));
  const waits = (terminal: TerminalInfo): boolean => {
    const { id, hidden, status } = terminal;
    const isAsking = status.source === 'request' || (status.state === 'blocked' && asking.has(id));
    return needsAttention(terminal) && status.state in STATE_WORDS && !hidden && !isAsking;
  };
  return [...requests.map((request) => ofRequest(request, terminals)), ...terminals.filter(waits).map(ofStatus)];
}

/** What a person's scope must include for them to be told of it. */
export function locationOf({
  host,
  workspace,
  profile,
  notification,
}: Cause): WorkspaceRef & Pick<Cause, 'host'> & Pick<Notification, 'terminal'> {
  return { host, workspace, profile, terminal: notification.terminal };
}

export function notificationsOf(causes: Cause[]): Notification[] {
  const all = causes.map(({ notification }) => notification);
  if (all.length <= MAX_AT_ONCE) return all;
  const body = line(all.map(({ title }) => title).join(', '));
  return [{ title: `${all.length} things need you`, body, terminal: null, isRequest: false, isRepeat: false }];
}
