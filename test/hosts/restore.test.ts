import { expect } from 'vitest';
import { test } from '../support/fleet.ts';
import { eventually } from '../support/home.ts';
import { cutPower } from '../support/reboot.ts';

test("another host's terminals are restored by name or by host", async ({ home, fleet }) => {
  const { url } = await fleet.nats();
  const box = fleet.home();
  const { key } = await home.client.joinBroker({ servers: [url], gateway: true });
  await box.client.trustGateway({ key });
  await box.client.joinBroker({ servers: [url], name: 'box' });
  await box.open('exec cat', { name: 'one' });
  await box.open('exec cat', { name: 'two', env: { PORT: '1' } });
  await cutPower(box);
  await box.client.status();
  await eventually(async () => {
    expect(await home.client.list()).toMatchObject(Array(2).fill({ restorable: true, hostState: 'online' }));
  });

  expect((await home.berth(['restore'])).stdout).toContain(
    '2 terminals on box can be restored with: berth restore --host box',
  );
  expect(await home.json(['restore', '--host', 'box', '--yes'])).toMatchObject([
    { name: 'one', outcome: 'restored' },
    { name: 'two', outcome: 'skipped', error: { message: expect.stringContaining('berth restore box/') } },
  ]);
  expect(await home.json(['restore', 'box/two', '--env', 'PORT=2', '--yes'])).toMatchObject([{ outcome: 'restored' }]);
});
