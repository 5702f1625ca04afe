// All that agents are waiting for, and what has been allowed for always.

import { Inbox as InboxIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, Empty, Problem } from '../parts/controls.tsx';
import { shortPath } from '../parts/facts.tsx';
import { useLoaded } from '../parts/hooks.ts';
import { RequestCard } from '../parts/requests.tsx';
import { useDesk } from '../state/desk.ts';
import { useFleet } from '../state/fleet.ts';
import { client } from '../state/session.ts';
import { Page } from './page.tsx';

export function Inbox(): ReactNode {
  const profile = useDesk((desk) => desk.profile ?? 'default');
  const { approvals, inputRequests } = useFleet();
  const requests = [...inputRequests, ...approvals]
    .filter((one) => one.profile === profile)
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const [revoked, setRevoked] = useState<string>();
  const { value: grants = [], problem } = useLoaded(
    () => client.inProfile(profile).grants(),
    [profile, approvals, revoked],
  );
  return (
    <Page title="Inbox">
      <div className="scroller">
        <div className="inbox">
          {requests.map((request) => (
            <RequestCard key={request.id} request={request} />
          ))}
          {requests.length === 0 && (
            <Empty icon={InboxIcon} title="Nobody is waiting for you">
              <p>
                When an agent wants to run something, or needs a password, it asks here. Connect one with{' '}
                <code>claude mcp add berth -- berth mcp</code>
              </p>
            </Empty>
          )}
          <Problem>{problem}</Problem>
          {grants.length > 0 && <h3>Allowed without asking</h3>}
          <ul className="rows">
            {grants.map(({ id, covers, workspace }) => (
              <li key={id}>
                <span className="grow">
                  <code>{covers}</code>
                  <small>in {shortPath(workspace)}</small>
                </span>
                <Button onPress={() => client.revokeGrant(id).then(() => setRevoked(id))}>Revoke</Button>
              </li>
            ))}
          </ul>
        </div>
      </div>
    </Page>
  );
}
