// What each key after the prefix does. The session handles detaching and the history itself.

import type { Client } from '../../client/client.ts';
import { describeActor } from '../../protocol/actors.ts';
import { byAttention, needsAttention } from '../../protocol/attention.ts';
import { codeOf } from '../../protocol/errors.ts';
import { fitGrid } from '../../protocol/grid.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import type { Invocation } from '../invocation.ts';
import { help, type Menu, type MenuResult, question } from './menus.ts';
import { windowSize } from './outer.ts';
import { requestMenu } from './request-menus.ts';

interface KeyContext {
  invocation: Invocation;
  client: Client;
  prefix: string;
  watch: boolean;
  current: TerminalInfo;
  last: TerminalInfo | undefined;
  /** The id of the request that the latest notice was for. */
  noticed: string | undefined;
}

const ONLY_WATCHING = 'you are only watching. Attach without --watch to type';

async function reachable({ client }: KeyContext): Promise<TerminalInfo[]> {
  return (await client.list()).filter(
    ({ id, hostState }) => hostState !== 'offline' && id !== process.env.BERTH_TERMINAL,
  );
}

async function running(context: KeyContext): Promise<TerminalInfo[]> {
  return (await reachable(context)).filter(({ state }) => state === 'running');
}

/** Returns the terminal after the current one, wrapping around. */
function next(terminals: TerminalInfo[], { current }: KeyContext): TerminalInfo | undefined {
  const found = terminals[(terminals.findIndex(({ id }) => id === current.id) + 1) % terminals.length];
  return found?.id === current.id ? undefined : found;
}

async function take({ client, current: { id }, prefix, watch }: KeyContext): Promise<MenuResult | Menu> {
  if (watch) return ONLY_WATCHING;
  const takeFrom = (from?: string): Promise<string> =>
    client.take(id, { from }).then(() => `you have control. ${prefix} y hands it back`);
  return takeFrom().catch(async (error) => {
    if (codeOf(error) !== 'confirmation_required') throw error;
    const name = (await client.get(id)).controller?.name;
    return question(`${name} has this terminal, and would be interrupted. Take it from them?`, () => takeFrom(name));
  });
}

export const PREFIX_KEYS: Record<string, (context: KeyContext) => Promise<MenuResult | Menu>> = {
  '?': async ({ prefix }) => help(prefix),
  async s({ client, current, invocation: { transport } }) {
    const { Switcher } = await import('./switcher/switcher.ts');
    return new Switcher({
      client,
      currentId: current.id,
      insideId: process.env.BERTH_TERMINAL,
      window: windowSize,
      isDaemonUp: () => transport.isListening(),
    });
  },
  n: async (context) =>
    next(await running(context), context) ?? `there is no other terminal. ${context.prefix} c opens one`,
  l: async (context) =>
    (await running(context)).find(({ id }) => id === context.last?.id) ??
    `there is no last terminal. ${context.prefix} c opens one`,
  a: async (context) =>
    next(byAttention(await reachable(context)).filter(needsAttention), context) ?? 'no other terminal needs attention',
  async c({ client, invocation, current }) {
    const { host, cwd, profile } = await client.get(current.id);
    return client.open({ ...invocation.caller(), host, cwd, profile, grid: fitGrid(windowSize()) });
  },
  t: take,
  async y({ client, current }) {
    const { controller } = await client.yield(current.id);
    return controller ? `control is back with ${describeActor(controller)}` : 'the terminal is free';
  },
  r: ({ client, current, noticed }) => requestMenu(client, current.id, noticed),
  o: async ({ client, current, watch }) =>
    watch ? ONLY_WATCHING : client.override(current.id).then(() => 'you can type on'),
};
