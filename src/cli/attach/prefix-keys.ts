// What each key after the prefix does, but for detaching.

import type { Client } from '../../client/client.ts';
import { byAttention, needsAttention } from '../../protocol/attention.ts';
import { codeOf } from '../../protocol/errors.ts';
import { fitGrid } from '../../protocol/grid.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import { describeActor } from '../../protocol/text.ts';
import type { Invocation } from '../invocation.ts';
import { inbox } from './inbox.ts';
import { type Choice, help, type Menu, picker, question } from './menus.ts';
import { windowSize } from './outer.ts';

interface Situation {
  invocation: Invocation;
  client: Client;
  prefix: string;
  watch: boolean;
  current: TerminalInfo;
  last: TerminalInfo | undefined;
}

const ONLY_WATCHING = 'you are only watching. Attach without --watch to type';

async function running({ client }: Situation): Promise<TerminalInfo[]> {
  return (await client.list()).filter(
    ({ id, state, hostState }) => state === 'running' && hostState !== 'offline' && id !== process.env.BERTH_TERMINAL,
  );
}

/** The one after the current terminal, going round. */
function next(terminals: TerminalInfo[], { current }: Situation): TerminalInfo | undefined {
  const found = terminals[(terminals.findIndex(({ id }) => id === current.id) + 1) % terminals.length];
  return found?.id === current.id ? undefined : found;
}

async function take({ client, current: { id }, prefix, watch }: Situation): Promise<Choice | Menu> {
  if (watch) return ONLY_WATCHING;
  const takeFrom = (from?: string): Promise<string> =>
    client.take(id, { from }).then(() => `you have control. ${prefix} y hands it back`);
  return takeFrom().catch(async (error) => {
    if (codeOf(error) !== 'confirmation_required') throw error;
    const name = (await client.get(id)).controller?.name;
    return question(`${name} has this terminal, and would be interrupted. Take it from them?`, () => takeFrom(name));
  });
}

export const PREFIX_KEYS: Record<string, (situation: Situation) => Promise<Choice | Menu>> = {
  '?': async ({ prefix }) => help(prefix),
  s: async (now) => picker(await running(now), now.current.id),
  n: async (now) => next(await running(now), now) ?? `there is no other terminal. ${now.prefix} c opens one`,
  l: async (now) =>
    (await running(now)).find(({ id }) => id === now.last?.id) ??
    `there is no last terminal. ${now.prefix} c opens one`,
  a: async (now) =>
    next(byAttention(await running(now)).filter(needsAttention), now) ?? 'no other terminal needs attention',
  async c({ client, invocation, current }) {
    const { host, cwd, profile } = await client.get(current.id);
    return client.open({ ...invocation.caller(), host, cwd, profile, grid: fitGrid(windowSize()) });
  },
  t: take,
  async y({ client, current }) {
    const { controller } = await client.yield(current.id);
    return controller ? `control is back with ${describeActor(controller)}` : 'the terminal is free';
  },
  r: ({ client, current }) => inbox(client, current.id),
  o: async ({ client, current, watch }) =>
    watch ? ONLY_WATCHING : client.override(current.id).then(() => 'you can type on'),
};
