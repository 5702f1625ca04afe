// Whether a browser can reach a port, and at which address. Pure.

export interface Viewpoint {
  /** As in `location.hostname`. */
  pageHost: string;
  /** Whether the browser runs on the machine that serves the page. */
  isSameMachine: boolean;
  /** For a terminal on another host: its name, and its destination for ssh. */
  host?: { name: string; address: string | null };
}

export type PortLink = { url: string } | { reason: string; forward: string };

const isLoopback = (host: string): boolean => /^((.+\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[?::1?\]?)$/i.test(host);
const isWildcard = (address: string): boolean => address === '0.0.0.0' || address === '::';
const isLinkLocal = (address: string): boolean => address.startsWith('fe80:');

function linkTo(host: string, port: number): PortLink {
  return { url: `http://${/^[^[].*:/.test(host) ? `[${host}]` : host}:${port}/` };
}

/** berth's cookie goes to every port of the page's host, so the link uses another name for this machine if there is one. */
function loopbackName(addresses: string[], pageHost: string): string | undefined {
  const names = addresses.flatMap((address) => {
    if (isWildcard(address) || address === '127.0.0.1') return ['localhost', '127.0.0.1'];
    return address === '::1' ? ['localhost', '[::1]'] : isLoopback(address) ? [address] : [];
  });
  return names.find((name) => name !== pageHost);
}

/** A destination without a dot may be an alias that only ssh knows. */
function nameOfMachine({ pageHost, host }: Viewpoint): string | undefined {
  const name = host ? /^(?:ssh:\/\/)?(?:.*@)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?$/.exec(host.address ?? '')?.[1] : pageHost;
  return name && !isLoopback(name) ? name : undefined;
}

/** `addresses` are those that the port is bound to. */
export function portLink(port: number, addresses: string[], viewpoint: Viewpoint): PortLink {
  const { pageHost, isSameMachine, host } = viewpoint;
  const here = isSameMachine && !host && isLoopback(pageHost) && loopbackName(addresses, pageHost);
  const onNetwork = addresses.find((address) => !isLoopback(address) && !isLinkLocal(address));
  const everywhere = addresses.some(isWildcard) && nameOfMachine(viewpoint);
  const name = here || everywhere || onNetwork;
  if (name) return linkTo(name, port);
  const machine = host?.name ?? "berth's machine";
  const forward = `ssh -L ${port}:localhost:${port} ${host?.address ?? 'HOST'}`;
  const reason = addresses.some(isWildcard)
    ? `berth knows no address by which this browser reaches ${machine}. You can forward the port:`
    : `It listens only on ${addresses.join(' and ')} of ${machine}. Have it listen on 0.0.0.0, or forward the port:`;
  return { reason, forward };
}
