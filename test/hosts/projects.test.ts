import { expect } from 'vitest';
import { test } from '../support/fleet.ts';
import { writeFiles } from '../support/git.ts';
import { BERTH } from '../support/home.ts';
import { GATED } from '../support/projects.ts';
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
  writeFiles(box.work, { 'berth.toml': `[terminals.web]\ncommand = "${GATED}"\nready = "ready"` });
  const there = ['--host', 'box', '--cwd', box.work];

  const agent = await startStandIn(home);
  await agent.ask(`RUN berth up --yes ${there.join(' ')} 2>direct`);
  writeFiles(box.work, { up: `${process.execPath} ${BERTH} up --yes` });
  await agent.ask(`RUN berth exec ${there.join(' ')} 'sh up' >opened`);
  for (const name of ['direct', 'opened']) expect(home.file(name)).toContain('this call comes from claude');
  await home.client.kill(agent.id);
  const window = home.window(['up', '--yes', ...there]);
  await window.shows('web  starting');
  writeFiles(box.work, { go: '' });
  await window.shows('web  started');

  await home.client.switchHost({ workspaceOf: home.work, host: 'box', directory: box.work });
  expect(await home.json(['down'])).toMatchObject({
    host: 'box',
    terminals: [{ state: 'ended', terminal: expect.stringMatching(/^box\//) }],
  });
});
