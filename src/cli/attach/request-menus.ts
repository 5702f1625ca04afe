// The menus that answer pending requests.

import type { Client } from '../../client/client.ts';
import { printable } from '../../common/text.ts';
import type { Approval, InputRequest } from '../../protocol/requests.ts';
import { CSI, moveTo } from '../../screen/ansi.ts';
import { cut } from '../../screen/widths.ts';
import { LineEditor } from '../line-editor.ts';
import { approvalLines, IRREVERSIBLE, inputRequestLines, RAW_WARNING } from '../requests.ts';
import { wrap } from '../table.ts';
import { DialogMenu } from './dialog-menu.ts';
import { CANCEL, fullPage, type Menu, type MenuResult, page } from './menus.ts';
import { windowSize } from './outer.ts';
import { pendingRequests, type Request } from './requests.ts';

function tooLarge(verb: string): string {
  return page(
    wrap(`This request does not fit the window. Press Esc, and answer it with: berth ${verb}`, windowSize().cols),
  );
}

function approvalMenu(client: Client, approval: Approval): Menu {
  const { id, always, irreversible } = approval;
  let reason: LineEditor | undefined;
  function draw(): string | undefined {
    const keys = `y approve once${always ? ', a always' : ''}, n deny, Esc go back`;
    const last = reason ? `Reason to give, then Enter: ${printable(reason.text).slice(-30)}` : keys;
    return fullPage([...approvalLines(approval, windowSize().cols), '', last], irreversible && IRREVERSIBLE);
  }
  return {
    isPrivate: true,
    paint: () => draw() ?? tooLarge(`approve ${id}`),
    async press(key, shortcut): Promise<MenuResult> {
      if (reason) {
        const ending = reason.press(key);
        return ending && (ending === 'entered' ? client.deny(id, reason.text).then(() => 'denied') : null);
      }
      // A request can be approved only if all of it is on screen.
      if ((shortcut === 'y' || (shortcut === 'a' && always)) && draw())
        return client.approve(id, { always: shortcut === 'a' }).then(() => 'approved');
      if (shortcut === 'n' && draw()) reason = new LineEditor();
      return CANCEL.test(shortcut) ? null : undefined;
    },
  };
}

function inputMenu(client: Client, request: InputRequest): Menu {
  const { id, secret, raw } = request;
  const acceptRaw = raw && secret;
  const editor = new LineEditor();
  function draw(): string | undefined {
    const typed = secret ? 'Secret (hidden): ' : `Answer: ${printable(editor.text).slice(-30)}`;
    const lines = [
      ...inputRequestLines(request, windowSize().cols),
      '',
      'Enter sends, Ctrl-R rejects, Esc goes back.',
      typed,
    ];
    return fullPage(lines, acceptRaw && RAW_WARNING);
  }
  return {
    isPrivate: true,
    paint: () => draw() ?? tooLarge(`respond ${id}`),
    async press(key): Promise<MenuResult> {
      if (key === '\x12') return client.reject(id).then(() => 'rejected');
      const ending = editor.press(key);
      if (ending !== 'entered' || !draw()) return ending && null;
      return client.respond(id, { value: editor.text, acceptRaw }).then(() => 'sent');
    },
  };
}

/** Swallows a line, which may be a secret or an answer that was meant for a request. */
function absenceMenu(text: string): Menu {
  const editor = new LineEditor();
  return {
    isPrivate: true,
    paint: () => page(wrap(`${text} Press Enter or Esc to go back.`, windowSize().cols)),
    press: (key) => editor.press(key) && null,
  };
}

function menuOf(client: Client, request: Request): Menu {
  if ('prompt' in request) return inputMenu(client, request);
  return request.dialog ? new DialogMenu(client, request, request.dialog) : approvalMenu(client, request);
}

/** Starts with the request that a notice has just named, or else with this terminal's. Tab goes to the next. */
export async function requestMenu(client: Client, terminal: string, noticed: string | undefined): Promise<Menu> {
  const all = await pendingRequests(client);
  const [named, own] = [all.findIndex(({ id }) => id === noticed), all.findIndex((one) => one.terminal === terminal)];
  const menus = all.map((request) => menuOf(client, request));
  let index = named >= 0 ? named : Math.max(0, own);
  if (menus.length === 0) return absenceMenu('No request is pending.');
  const position = (): string => cut(` ${index + 1} of ${menus.length}. Tab shows the next. `, windowSize().cols - 1);
  return {
    isPrivate: true,
    paint: () =>
      menus[index]?.paint() +
      (menus.length > 1 ? `${moveTo(0, windowSize().rows - 1)}${CSI}7m${position()}${CSI}0m` : ''),
    hasShortcuts: true,
    press(key, shortcut) {
      if (key !== '\t') return menus[index]?.press(key, shortcut);
      index = (index + 1) % menus.length;
      return undefined;
    },
    // The menu stays open, or the keys that were meant for it would reach the program.
    requestEnded(id) {
      const ended = all.findIndex((request) => request.id === id);
      if (ended >= 0) menus[ended] = absenceMenu('This request is no longer pending.');
    },
  };
}
