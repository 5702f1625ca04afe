// The verbs for the web app: web and share.

import { spawn } from 'node:child_process';
import { printable } from '../../common/text.ts';
import { system } from '../../platform/system.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { Serving, ShareRequest } from '../../protocol/web.ts';
import { CSI } from '../../screen/ansi.ts';
import { absolute, type Invocation } from '../invocation.ts';
import { describeLink, startWeb } from '../sign-in.ts';
import { localTime } from '../times.ts';

const LOOPBACK_NOTE = 'Only this machine can reach it. For other devices, see: berth web --help';

async function qrCode(url: string): Promise<string> {
  const { renderUnicodeCompact } = await import('uqr');
  // The blocks draw the light modules, so the colours are fixed whatever the terminal's theme is.
  return renderUnicodeCompact(url, { border: 2 }).replace(/^.+$/gm, `${CSI}38;5;231;48;5;16m$&${CSI}0m`);
}

function openInBrowser(url: string): void {
  const { BROWSER } = process.env;
  const [opener, ...args] = BROWSER ? [BROWSER] : (system.browserOpener(process.env) ?? []);
  // The link has been printed, which is enough if this fails.
  if (opener)
    spawn(opener, [...args, url], { detached: true, stdio: 'ignore' })
      .on('error', () => {})
      .unref();
}

export async function web(
  invocation: Invocation,
  action: 'start' | 'stop',
  { open, qr, ...given }: Serving & { open: boolean; qr?: boolean },
): Promise<void> {
  const { client } = invocation;
  if (action === 'stop')
    return invocation.report(await client.stopWeb(), 'The web app is off. Sign-ins stay good; see: berth token');
  if (given.url !== undefined && !/^https?:\/\/./.test(given.url))
    throw new BerthError('invalid_request', '--url must be like https://example.com/berth/');
  const serving = { ...given, cert: given.cert && absolute(given.cert), key: given.key && absolute(given.key) };
  await startWeb(invocation, Object.keys(given).length > 0 ? serving : undefined);
  const link = await client.createLink();
  const showsCode = qr || (process.stdout.isTTY && !link.isLoopback);
  const lines = [showsCode && (await qrCode(link.url)), qr && link.isLoopback && LOOPBACK_NOTE, ...describeLink(link)];
  invocation.report(link, lines.filter(Boolean).join('\n'));
  // The link works only once, so no browser is opened if a QR code offers it to a phone.
  if (open && !showsCode && !invocation.isJson) openInBrowser(link.url);
}

export async function share(
  invocation: Invocation,
  terminal: string,
  { expires, qr, ...request }: ShareRequest & { expires?: number; qr?: boolean },
): Promise<void> {
  const make = (): ReturnType<Invocation['client']['share']> =>
    invocation.client.share(terminal, { ...request, expiresInMs: expires });
  const shared = await make().catch((error) =>
    codeOf(error) === 'web_off' ? startWeb(invocation).then(make) : Promise.reject(error),
  );
  const { id, name, scope, expiresAt, isLoopback, url } = shared;
  const lines = [
    qr && (await qrCode(url)),
    printable(
      `With this link ${name} can ${scope === 'exec' ? 'watch and type, as you,' : 'watch'} until ${localTime(expiresAt ?? '')}. End it with: berth token revoke ${id}`,
    ),
    isLoopback && LOOPBACK_NOTE,
    url,
  ];
  invocation.report(shared, lines.filter(Boolean).join('\n'));
}
