// The cards on a pane: every approved command that waits to run, and the first pending request.

import { ChevronDown, ChevronUp } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { Button } from '../components/button.tsx';
import { RequestCard } from '../requests/request-card.tsx';
import { describeRequest } from '../state/attention.ts';
import { cardKeyOf, useOpenedRequest, useRequests } from '../state/requests.ts';
import { useDisplay } from '../state/settings.ts';
import { showPage } from '../state/window-state.ts';

interface PinnedProps {
  terminal: TerminalInfo;
  /** Also shows what the terminal's agent asks to do elsewhere. */
  isChat?: boolean;
}

export function PinnedRequests({ terminal: { id, profile }, isChat }: PinnedProps): ReactNode {
  const isPhone = useDisplay((display) => display.isPhone);
  // A phone hides the sidebar, so it also shows requests with no terminal.
  const { pending, waiting } = useRequests(
    (one) =>
      one.terminal === id ||
      (Boolean(isChat) && one.origin?.terminal === id) ||
      (isPhone && !one.terminal && one.profile === profile),
  );
  const shown = [...waiting, ...pending.slice(0, 1)];
  const last = shown.at(-1);
  const [collapsed, setCollapsed] = useState<string[]>([]);
  useEffect(() => useOpenedRequest.subscribe(() => setCollapsed([])), []);
  if (last && shown.every((one) => collapsed.includes(cardKeyOf(one))))
    return (
      <Button className="reminder" icon={ChevronUp} onPress={() => setCollapsed([])}>
        {describeRequest(last)}…
      </Button>
    );
  return (
    <div className="pinned" aria-live="polite">
      {last && (
        <Button
          tone="quiet"
          className="collapse"
          icon={ChevronDown}
          label="Put away for now"
          onPress={() => setCollapsed(shown.map(cardKeyOf))}
        />
      )}
      {shown.map((request) => (
        <RequestCard key={cardKeyOf(request)} request={request} />
      ))}
      {pending.length > 1 && <Button onPress={() => showPage('inbox')}>{pending.length - 1} more in the inbox</Button>}
    </div>
  );
}
