/** Undefined unless it is one of the web's own schemes. Credentials go, since they can make one host look like another. */
export function safeUrl(given: string): string | undefined {
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given)) return undefined;
  return Object.assign(new URL(given), { username: '', password: '' }).href;
}

/** With no way back to this page. */
export function openUrl(url: string): void {
  open(url, '_blank', 'noopener,noreferrer');
}
