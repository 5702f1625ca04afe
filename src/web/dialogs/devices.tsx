// The settings' list of sign-ins and share links, each of which can be ended.

import { QrCode } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Token } from '../../client/browser/index.ts';
import { Button, Problem, Spinner } from '../parts/controls.tsx';
import { Time } from '../parts/facts.tsx';
import { useLoaded } from '../parts/hooks.ts';
import { terminalOf, useFleet } from '../state/fleet.ts';
import { openDialog } from '../state/overlays.ts';
import { client, refuse, useMe } from '../state/session.ts';
import { Pair } from './links.tsx';

function describe({ type, scope, terminal }: Token): string {
  if (type !== 'share') return type === 'link' ? 'Sign-in link' : 'Signed in';
  return `${scope === 'exec' ? 'Types in' : 'Watches'} ${terminalOf(terminal ?? '')?.name ?? 'a terminal that is gone'}`;
}

export function Devices(): ReactNode {
  const own = useMe()?.token;
  const { value: tokens, problem } = useLoaded(() => client.tokens(), [useFleet(({ tokensVersion }) => tokensVersion)]);
  async function revoke(id: string): Promise<void> {
    await client.revokeToken(id);
    if (id === own) refuse('You have signed out.');
  }
  return (
    <>
      <div className="row">
        <p className="muted grow">Browsers that are signed in as you, and the links that you have shared.</p>
        <Button icon={QrCode} onPress={() => openDialog(<Pair />)}>
          Pair a phone
        </Button>
      </div>
      <Problem>{problem}</Problem>
      {!tokens && !problem && <Spinner>Loading…</Spinner>}
      <ul className="rows">
        {tokens
          ?.filter(({ type }) => type !== 'run' && type !== 'bearer')
          .map((token) => (
            <li key={token.id}>
              <span className="grow">
                {token.name} {token.id === own && <span className="tag">this browser</span>}
                <small>
                  {describe(token)}, until <Time iso={token.expiresAt ?? ''} />
                </small>
              </span>
              <Button onPress={() => revoke(token.id)}>{token.id === own ? 'Sign out' : 'Revoke'}</Button>
            </li>
          ))}
      </ul>
    </>
  );
}
