// Brings about the events that need no fault and no second host, to see what their data holds.

import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { distinct, shapeOf } from './shapes.ts';

async function act(home) {
  const { client } = home;
  const { id } = await home.shell();
  const view = await home.view({ id }).ready;
  view.attachment.close();
  await client.rename(id, 'renamed');
  await client.resize(id, { cols: 60, rows: 12 });
  await client.record(id, true);
  await client.exec({ terminal: id, command: 'true' });
  await client.record(id, false);
  await client.take(id);
  await client.yield(id);

  const agent = await home.guest({ name: 'agent', kind: 'agent', workspaceOf: home.work });
  const { approval } = await agent.exec({ command: 'echo granted', timeoutMs: 1 });
  await client.approve(approval, { always: true });
  await client.revokeGrant((await client.grants())[0].id);
  await client.revokeToken('agent');
  await client.revokeToken((await client.startRun({ name: 'run', workspaceOf: home.work })).id);

  const asker = await home.open('echo Name:; read name');
  await home.shows(asker, 'Name:');
  await expect(home.open('true')).rejects.toMatchObject({ code: 'limit_reached' });
  await client.reject((await client.requestInput(asker.id, { reason: 'A test', secret: false })).id);
  await client.kill(asker.id);
  await client.restart(asker.id);
  await client.kill(asker.id);
  await client.remove(asker.id);

  for (const [action, name] of [
    ['create', 'work'],
    ['use', 'work'],
    ['use', 'default'],
    ['archive', 'work'],
  ])
    await client.profile(action, name);
}

/** Gives their shapes. */
export async function watchEvents(home) {
  home.configure('[limits]\nterminals = 2\n');
  const [events, stop] = [[], new AbortController()];
  await home.client.status();
  const listening = (async () => {
    for await (const event of home.client.events({ after: 0, signal: stop.signal })) events.push(event);
  })();
  try {
    await act(home);
    const { lastEventId } = await home.client.status();
    await eventually(() => expect(events.at(-1).id).toBeGreaterThanOrEqual(lastEventId));
  } finally {
    stop.abort();
    await listening;
  }
  return distinct(events.flatMap(({ type, data, ...rest }) => [...shapeOf(rest, 'event'), ...shapeOf(data, type)]));
}
