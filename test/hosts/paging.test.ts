// The list by the page, through a gateway, in the SDK, the command line and MCP.

import { describe, expect } from 'vitest';
import { startAgent } from '../support/agent.ts';
import { eventually } from '../support/home.ts';
import { sharing } from '../support/sharing.ts';

const names = (terminals) => terminals.map(({ name }) => name);

describe('of three terminals here and two on a host', () => {
  const test = sharing(async ({ home, fleet }) => {
    const box = await fleet.bySsh();
    for (const name of ['far1', 'far2']) await box.open('exec cat', { name });
    for (const name of ['one', 'two', 'three']) await home.open('exec cat', { name });
    await eventually(async () => expect(await home.client.list()).toHaveLength(5));
    return { box };
  });

  test('a whole list has no cursors, and says of a terminal what `get` does', async ({ shared: { home } }) => {
    const listed = await home.client.list();
    expect(names(listed)).toEqual(['one', 'two', 'three', 'far1', 'far2']);
    expect(listed.filter((one) => 'cursor' in one)).toEqual([]);
    await eventually(async () =>
      expect({ ...(await home.client.list())[0], survivors: [] }).toEqual(await home.client.get('one')),
    );
  });

  test('the command line says how to get the next page', async ({ shared: { home } }) => {
    const { stdout, stderr } = await home.berth(['list', '-n', '2']);
    expect(stdout).toMatch(/^NAME.*\none .*\ntwo .*\n$/);
    const [, cursor] = /--cursor (\S+)/.exec(stderr);
    expect(names(await home.json(['list', '--cursor', cursor]))).toEqual(['three', 'far1', 'far2']);
  });

  test("an agent's pages hold only its workspace", async ({ shared: { home } }) => {
    const { raw, call } = await startAgent(home);
    const { structuredContent, content } = await raw('list', { limit: 2 });
    expect([names(structuredContent.terminals), structuredContent.truncated]).toEqual([['one', 'two'], true]);
    const [, cursor] = /give cursor ([\w-]+)/.exec(content[0].text);
    expect(await call('list', { limit: 2, cursor })).toMatchObject({
      terminals: [{ name: 'three' }],
      truncated: false,
    });
  });

  test.for([{ limit: 0 }, { limit: 1.5 }, { cursor: 'x' }])('%j is refused', async (request, { shared: { home } }) => {
    await expect(home.client.listPage(request)).rejects.toMatchObject({
      code: 'invalid_request',
      message: expect.stringContaining(Object.keys(request)[0]),
    });
  });

  test('a cursor outlives its terminal, and a page does not wait for a host', async ({ shared: { home, box } }) => {
    const { terminals, next } = await home.client.listPage({ limit: 2 });
    await home.client.kill(terminals[1].id);
    await home.client.remove(terminals[1].id);
    const { pid } = (await box.client.status()).daemon;
    process.kill(pid, 'SIGSTOP');
    const second = await home.client.listPage({ limit: 2, cursor: next }).finally(() => process.kill(pid, 'SIGCONT'));
    expect(second.terminals).toMatchObject([{ name: 'three' }, { name: 'far1', host: 'box', hostState: 'online' }]);
    expect(await home.client.listPage({ limit: 2, cursor: second.next })).toMatchObject({
      terminals: [{ name: 'far2' }],
      next: undefined,
    });
  });
});
