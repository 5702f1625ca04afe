// The push services that berth sends to. An endpoint comes from a browser, so it must not name just any server.

/** Those of Chrome, of Chromium's own builds, of Firefox, of Edge and of Safari. */
const KNOWN_HOSTS =
  /^(fcm\.googleapis\.com|jmt17\.google\.com|updates\.push\.services\.mozilla\.com|[\w-]+\.notify\.windows\.com|[\w-]+\.push\.apple\.com)$/;

/** `added` holds the origins that the owner's settings add. */
export function isAllowedEndpoint(endpoint: string, added: string[]): boolean {
  const { protocol, host, origin, username, password } = new URL(endpoint);
  if (username || password) return false;
  return (protocol === 'https:' && KNOWN_HOSTS.test(host)) || added.some((one) => new URL(one).origin === origin);
}

/** Safari ends a subscription after three pushes that show nothing. */
export function mustShowEachPush(endpoint: string): boolean {
  return new URL(endpoint).hostname.endsWith('.push.apple.com');
}
