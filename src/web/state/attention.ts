// Lists the requests and terminals that need a person's attention.

import type { Approval, InputRequest, TerminalInfo } from '../../client/browser/index.ts';
import { printable } from '../../common/text.ts';
import { describeAsk, describeAsker } from '../../protocol/actors.ts';
import { byAttention, needsAttention } from '../../protocol/attention.ts';
import { fullName } from '../../protocol/names.ts';
import { type DaemonState, useDaemonState } from './daemon-state.ts';
import { useWindowState } from './window-state.ts';

export interface AttentionItem {
  /** Stays the same while the question does, so that it causes one notification. */
  key: string;
  profile: string;
  title: string;
  message: string;
  route: string;
  terminal?: TerminalInfo;
  isRequest: boolean;
}

const DEFAULT_MESSAGES: Record<string, string> = {
  blocked: 'Waiting for you',
  maybe_blocked: 'May need input',
  done: 'Done',
  error: 'Failed',
};

export function describeRequest(request: Approval | InputRequest): string {
  return `${describeAsker(request)} ${request.state === 'approved' ? 'is waiting to run' : describeAsk(request)}`;
}

/** Returns requests first, and at most one item for each terminal. */
export function attentionItems({
  terminals,
  approvals,
  inputRequests,
}: Pick<DaemonState, 'terminals' | 'approvals' | 'inputRequests'>): AttentionItem[] {
  const asked = [...inputRequests, ...approvals].map((request): AttentionItem => {
    const terminal = terminals.find(({ id }) => id === request.terminal);
    const what =
      'prompt' in request ? (request.prompt ?? request.reason) : request.command || (request.dialog?.question ?? '');
    const [title, message] = terminal
      ? [fullName(terminal), `${describeRequest(request)}: ${what}`]
      : [describeRequest(request), what];
    return {
      key: request.id,
      profile: request.profile,
      title,
      message,
      terminal,
      isRequest: true,
      route: terminal ? `#/t/${terminal.id}` : '#/inbox',
    };
  });
  // A terminal that is blocked by a request has that request's item.
  const others = terminals.filter((terminal) => needsAttention(terminal) && terminal.status.source !== 'request');
  const waiting = byAttention(others).map((terminal): AttentionItem => {
    const { id, profile, status, auditBlocked } = terminal;
    const message = auditBlocked
      ? 'The journal cannot be written'
      : printable(status.message ?? DEFAULT_MESSAGES[status.state] ?? '');
    return {
      key: `${id} ${message}`,
      profile,
      title: fullName(terminal),
      message,
      terminal,
      isRequest: false,
      route: `#/t/${id}`,
    };
  });
  return [...asked, ...waiting].filter(
    (item, index, all) => !item.terminal || all.findIndex(({ terminal }) => terminal === item.terminal) === index,
  );
}

export function useAttentionItems(): AttentionItem[] {
  const profile = useWindowState((state) => state.profile);
  return attentionItems(useDaemonState()).filter((item) => item.profile === profile);
}
