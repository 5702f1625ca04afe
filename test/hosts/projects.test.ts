import { expect } from 'vitest';
import { test } from '../support/fleet.ts';
import { writeFiles } from '../support/git.ts';
import { READY } from '../support/projects.ts';
import { startStandIn } from '../support/stand-in.ts';

test("a project on another host is confirmed there by a person, and follows its workspace's host", async ({
  home,
  fleet,
}) => {
  const { url } = await fleet.nats();
  const box = fleet.home();
  const { key } = await home.client.joinBroker({ servers: [url], gateway: true });
  await box.client.trustGateway({ key });
  await box.client.joinBroker({ servers: [url], name: 'box' });
  await fleet.until('box', 'online');
  writeFiles(box.work, { 'berth.toml': `[terminals.web]\n${READY}` });
  const there = ['--host', 'box', '--cwd', box.work];

  const agent = await startStandIn(home);
  await agent.ask(`RUN berth up --yes ${there.join(' ')} 2>refusal`);
  expect(home.file('refusal')).toContain('Only a person can confirm');
  await home.client.kill(agent.id);
  expect((await home.berth(['up', '--yes', ...there])).stdout).toMatch(/web +starting.*\nweb +started\n$/);

  await home.client.switchHost({ workspaceOf: home.work, host: 'box', directory: box.work });
  expect(await home.json(['down'])).toMatchObject({
    host: 'box',
    terminals: [{ state: 'ended', terminal: expect.stringMatching(/^box\//) }],
  });
});
