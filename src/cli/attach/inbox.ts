// Pending requests while attached: word of each as it comes, and the menus that answer them.

import type { Client } from '../../client/client.ts';
import type { Approval, InputRequest } from '../../protocol/requests.ts';
import { printable } from '../../protocol/text.ts';
import { moveTo } from '../../screen/ansi.ts';
import { Entry } from '../entry.ts';
import { alarming, approvalLines, headline, IRREVERSIBLE, inputRequestLines, RAW_WARNING } from '../requests.ts';
import { cut, wrap } from '../table.ts';
import { type Choice, type Menu, page } from './menus.ts';
import { windowSize } from './outer.ts';

type Request = Approval | InputRequest;

async function pending(client: Client): Promise<Request[]> {
  return (await Promise.all([client.inputRequests(), client.approvals()])).flat();
}

function summary(request: Request): string {
  return 'prompt' in request ? headline(request) : `${headline(request)}: ${cut(printable(request.command), 200)}`;
}

/** The one that has waited longest, if any is waiting, and then each new one. */
export async function* announcements(client: Client, signal: AbortSignal): AsyncGenerator<string> {
  const { lastEventId: after } = await client.status({ signal });
  const [first] = await pending(client);
  if (first) yield summary(first);
  for await (const { type, data } of client.events({ after, signal }))
    if ((type === 'approval.requested' || type === 'input.requested') && data.id !== first?.id)
      yield summary({ ...(type === 'input.requested' && { prompt: null }), ...data } as Request);
}

/** Undefined if it does not all fit the window. */
function sheet(lines: string[], alarm: string | false): string | undefined {
  const { cols, rows } = windowSize();
  const alarms = alarm ? wrap(alarm, cols - 2) : [];
  const body = [...alarms.map(() => ''), ...lines.flatMap((line) => wrap(line, cols))];
  if (body.length > rows) return undefined;
  return page(body) + alarms.map((line, y) => moveTo(0, y) + alarming(line)).join('');
}

function tooLarge(verb: string): string {
  return page(
    wrap(`This request does not fit the window. Press Esc, and answer it with: berth ${verb}`, windowSize().cols),
  );
}

function approvalMenu(client: Client, approval: Approval): Menu {
  const { id, always, irreversible } = approval;
  let reason: Entry | undefined;
  function draw(): string | undefined {
    const keys = `y approve once${always ? ', a always' : ''}, n deny, Esc go back`;
    const last = reason ? `Reason to give, then Enter: ${printable(reason.text).slice(-30)}` : keys;
    return sheet([...approvalLines(approval, windowSize().cols), '', last], irreversible && IRREVERSIBLE);
  }
  return {
    isPrivate: true,
    paint: () => draw() ?? tooLarge(`approve ${id}`),
    async press(key): Promise<Choice> {
      if (reason) {
        const ending = reason.press(key);
        return ending && (ending === 'entered' ? client.deny(id, reason.text).then(() => 'denied') : null);
      }
      // Nobody approves what they were not shown whole.
      if ((key === 'y' || (key === 'a' && always)) && draw())
        return client.approve(id, { always: key === 'a' }).then(() => 'approved');
      if (key === 'n' && draw()) reason = new Entry();
      return /^(q|\x03|\x1b)$/.test(key) ? null : undefined;
    },
  };
}

function inputMenu(client: Client, request: InputRequest): Menu {
  const { id, secret, raw } = request;
  const acceptRaw = raw && secret;
  const entry = new Entry();
  function draw(): string | undefined {
    const typed = secret ? 'Secret (hidden): ' : `Answer: ${printable(entry.text).slice(-30)}`;
    const lines = [
      ...inputRequestLines(request, windowSize().cols),
      '',
      'Enter sends, Ctrl-R rejects, Esc goes back.',
      typed,
    ];
    return sheet(lines, acceptRaw && RAW_WARNING);
  }
  return {
    isPrivate: true,
    paint: () => draw() ?? tooLarge(`respond ${id}`),
    async press(key): Promise<Choice> {
      if (key === '\x12') return client.reject(id).then(() => 'rejected');
      const ending = entry.press(key);
      if (ending !== 'entered' || !draw()) return ending && null;
      return client.respond(id, { value: entry.text, acceptRaw }).then(() => 'sent');
    },
  };
}

/** This terminal's requests come first. With none it still takes a line: someone may be typing a secret blind. */
export async function inbox(client: Client, terminal: string): Promise<Menu> {
  const all = await pending(client);
  const request = all.find((one) => one.terminal === terminal) ?? all[0];
  if (request) return 'prompt' in request ? inputMenu(client, request) : approvalMenu(client, request);
  const entry = new Entry();
  return {
    isPrivate: true,
    paint: () => page(['No request is pending. Press Enter or Esc to go back.']),
    press: (key) => entry.press(key) && null,
  };
}
