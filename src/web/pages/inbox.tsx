// The inbox: pending requests, standing grants and denials.

import { Inbox as InboxIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Approval } from '../../client/browser/index.ts';
import { printable } from '../../common/text.ts';
import { hostOf } from '../../protocol/names.ts';
import { Button } from '../components/button.tsx';
import { shortPath } from '../components/format.ts';
import { useLoaded } from '../components/hooks.ts';
import { Time } from '../components/labels.tsx';
import { EmptyState, ErrorMessage } from '../components/messages.tsx';
import { describeLocation } from '../requests/common.tsx';
import { RequestCard } from '../requests/request-card.tsx';
import { useDaemonState } from '../state/daemon-state.ts';
import { cardKeyOf, useOpenedRequest, useRequests } from '../state/requests.ts';
import { client } from '../state/session.ts';
import { useWindowState } from '../state/window-state.ts';
import { Page } from './page.tsx';

const MAX_COMMAND_LENGTH = 500;

/** Returns a value that changes whenever the grants or denials may have changed. */
function useAnswersVersion(): string {
  return useDaemonState(({ answersVersion, isOnline }) => `${answersVersion} ${isOnline}`);
}

function Grants({ profile }: { profile: string }): ReactNode {
  const version = useAnswersVersion();
  const { value: grants = [], problem } = useLoaded(() => client.inProfile(profile).grants(), [profile, version]);
  return (
    <>
      <ErrorMessage>{problem}</ErrorMessage>
      {grants.length > 0 && <h3>Allowed without asking</h3>}
      <ul className="rows">
        {grants.map(({ id, covers, workspace }) => (
          <li key={id}>
            <span className="grow">
              <code>{covers}</code>
              <small>in {shortPath(workspace, hostOf(id))}</small>
            </span>
            <Button isGuarded onPress={() => client.revokeGrant(id)}>
              Revoke
            </Button>
          </li>
        ))}
      </ul>
    </>
  );
}

function Denial({ approval }: { approval: Approval }): ReactNode {
  const { kind, command, actor, answeredBy, denial, createdAt, answeredAt = createdAt } = approval;
  return (
    <li>
      <span className="grow">
        {kind === 'typing' && 'Typing into '}
        <code>{command.length > MAX_COMMAND_LENGTH ? `${command.slice(0, MAX_COMMAND_LENGTH)}…` : command}</code>
        <small>
          Asked by {actor.name} in {describeLocation(approval)}. Denied by {answeredBy?.name}
          {denial ? `: ${printable(denial)}` : '.'}
        </small>
      </span>
      <small>
        <Time iso={answeredAt} />
      </small>
    </li>
  );
}

function Denials({ profile }: { profile: string }): ReactNode {
  const { value: denied = [], problem } = useLoaded(
    () => client.inProfile(profile).approvals({ state: 'denied' }),
    [profile, useAnswersVersion()],
  );
  const timeOf = ({ answeredAt, createdAt }: Approval): string => answeredAt ?? createdAt;
  return (
    <>
      <ErrorMessage>{problem}</ErrorMessage>
      {denied.length > 0 && <h3>Denied</h3>}
      <ul className="rows" aria-label="Denied">
        {denied
          .toSorted((a, b) => timeOf(b).localeCompare(timeOf(a)))
          .map((approval) => (
            <Denial key={approval.id} approval={approval} />
          ))}
      </ul>
    </>
  );
}

export function Inbox(): ReactNode {
  const profile = useWindowState((state) => state.profile ?? 'default');
  const { pending, waiting } = useRequests((one) => one.profile === profile);
  const opened = useOpenedRequest(({ id }) => id);
  const requests = [...pending, ...waiting].sort(
    (a, b) =>
      Number(b.id === opened) - Number(a.id === opened) ||
      a.createdAt.localeCompare(b.createdAt) ||
      a.id.localeCompare(b.id),
  );
  return (
    <Page title="Inbox">
      <div className="scroller">
        <div className="inbox">
          {requests.map((request) => (
            <RequestCard key={cardKeyOf(request)} request={request} />
          ))}
          {requests.length === 0 && (
            <EmptyState icon={InboxIcon} title="Nobody is waiting for you">
              <p>
                When an agent wants to run something, has a question or needs a password, it asks here. Connect yours
                with <code>berth setup</code>
              </p>
            </EmptyState>
          )}
          <Grants profile={profile} />
          <Denials profile={profile} />
        </div>
      </div>
    </Page>
  );
}
