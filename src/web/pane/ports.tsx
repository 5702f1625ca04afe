// The ports in a pane's header: links where this browser can reach them, and otherwise the reason.

import { ExternalLink, Network } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { Button } from '../components/button.tsx';
import { Dialog } from '../components/dialog.tsx';
import { useLoaded } from '../components/hooks.ts';
import { useDaemonState, useTerminal } from '../state/daemon-state.ts';
import { openDialog } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { type PortLink, portLink } from './port-links.ts';

const PORTS_IN_HEADER = 3;

let locality: Promise<boolean> | undefined;

/** Asked once for the page, and again if that failed. */
function isOnDaemonsMachine(): Promise<boolean> {
  locality ??= client.locality().then(
    ({ isSameMachine }) => isSameMachine,
    () => {
      locality = undefined;
      return false;
    },
  );
  return locality;
}

/** Empty until it is known where the browser is. */
function useLinks({ host: name, ports = [], listeners = [] }: TerminalInfo): (PortLink & { port: number })[] {
  const { value: isSameMachine } = useLoaded(isOnDaemonsMachine, []);
  const address = useDaemonState(({ hosts }) => hosts.find((host) => host.name === name)?.address ?? null);
  if (isSameMachine === undefined) return [];
  const host = name === LOCAL_HOST ? undefined : { name, address };
  return ports.map((port) => {
    const addresses = listeners.flatMap((listener) => (listener.port === port ? listener.address : []));
    return { port, ...portLink(port, addresses, { pageHost: location.hostname, isSameMachine, host }) };
  });
}

function PortsDialog({ terminal: given }: { terminal: TerminalInfo }): ReactNode {
  const terminal = useTerminal(given.id) ?? given;
  const links = useLinks(terminal);
  return (
    <Dialog title={`Ports of ${terminal.name}`}>
      <ul className="body port-list">
        {terminal.ports?.length === 0 && <li className="muted">None</li>}
        {links.map((link) => (
          <li key={link.port}>
            <b>{link.port}</b>
            {'url' in link ? (
              <a href={link.url} target="_blank" rel="noreferrer">
                {link.url}
                <ExternalLink aria-hidden />
              </a>
            ) : (
              <p className="muted">
                {link.reason} <code>{link.forward}</code>
              </p>
            )}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

export function Ports({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const links = useLinks(terminal);
  const showAll = (): void => openDialog(<PortsDialog terminal={terminal} />);
  return (
    <nav className="ports" aria-label="Ports">
      {links.slice(0, PORTS_IN_HEADER).map((link) =>
        'url' in link ? (
          <a key={link.port} className="tag working" href={link.url} title={link.url} target="_blank" rel="noreferrer">
            :{link.port}
          </a>
        ) : (
          <button key={link.port} type="button" className="tag" title={link.reason} onClick={showAll}>
            :{link.port}
          </button>
        ),
      )}
      {links.length > PORTS_IN_HEADER && (
        <button type="button" className="tag" title="Show all ports" onClick={showAll}>
          +{links.length - PORTS_IN_HEADER}
        </button>
      )}
      <Button tone="quiet" icon={Network} label="Show the ports" onPress={showAll} />
    </nav>
  );
}
