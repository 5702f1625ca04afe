// Tells the user that terminals can be restored.

import { plural, printable, shellWord } from '../common/text.ts';
import { LOCAL_HOST } from '../protocol/names.ts';
import type { TerminalInfo } from '../protocol/schemas.ts';

/** One line for each host that has any. */
export function restoreNotices(terminals: TerminalInfo[]): string[] {
  const hosts = terminals.flatMap(({ restorable, host }) => (restorable ? host : []));
  return [...new Set(hosts)].map((host) => {
    const count = plural(hosts.filter((one) => one === host).length, 'terminal');
    return host === LOCAL_HOST
      ? `${count} can be restored with: berth restore`
      : printable(`${count} on ${host} can be restored with: berth restore --host ${shellWord(host)}`);
  });
}
