// Images in a running daemon: real programs, viewers, crashes, and the bound on all terminals.

import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { LONG, startAgent } from '../support/agent.ts';
import { eventually } from '../support/home.ts';
import { kitty, png, sixel } from '../support/images.ts';
import { need } from '../support/programs.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

/** A painter that keeps the images that it is sent. */
function viewImages(home, terminal, options = {}) {
  const held = new Map();
  const parts = [];
  const onImages = ({ isFirst, droppedImages, image, more }, data) => {
    if (isFirst) held.clear();
    for (const serial of droppedImages) held.delete(serial);
    parts.push(data);
    if (more) return;
    const whole = Buffer.concat(parts.splice(0));
    if (image) held.set(image.serial, whole);
  };
  return Object.assign(home.view(terminal, { theme: { images: ['kitty'] }, onImages, ...options }), { held });
}

test.for([
  'img2sixel a.png',
  'chafa -f sixels -s 20x6 a.png',
  'chafa -f kitty -s 20x6 a.png',
  'chafa -f iterm -s 20x6 a.png',
  'timg -pk a.png',
  'timg -pi a.png',
])('%s shows an image', async (line, { home, skip }) => {
  need(line.split(' ')[0], skip);
  writeFileSync(home.path('a.png'), png(160, 96));
  const terminal = await home.open(`${line}; echo; echo end`);
  await home.ends(terminal);
  expect(await home.text(terminal)).toMatch(/^\[image 160x96\]\n{6,8}end\s*$/);
  const { attachment, held } = viewImages(home, terminal);
  await attachment.closed;
  expect(held.size).toBe(1);
});

test("a command's output has the label", async ({ home }) => {
  writeFileSync(home.path('six'), `${sixel(160, 48)}\nend\n`);
  expect((await home.berth(['exec', 'cat six'])).stdout).toBe('[image 160x48]\n\n\nend\n');
});

test('only a viewer that draws images is sent their data, however little credit it has', async ({ home }) => {
  const puppet = await home.puppet();
  const received = [];
  const plain = home.view(puppet, { onOutput: ({ bytes }) => void received.push(bytes) });
  const drawing = viewImages(home, puppet, { creditBytes: 16_384 });
  await Promise.all([plain.ready, drawing.ready]);
  const data = randomBytes(4 * 300 * 300);
  await puppet.print(kitty('a=T,s=300,v=300,r=2', data));
  await eventually(() => expect([...drawing.held.values()].map((held) => held.equals(data))).toEqual([true]));
  expect(Buffer.concat(received).length).toBeLessThan(4096);
  await puppet.print(kitty('a=d'));
  await eventually(() => expect(drawing.held.size).toBe(0));
});

test('a secret that image data spells is masked, and the rest of the image stays in place', async ({ home }) => {
  const image = (digits) => `AQID${digits}BAUG`;
  writeFileSync(home.path('image'), `\x1b_Ga=T,f=24,s=4,v=1;${image('hunter22')}\x1b\\`);
  home.configure('[approvals]\ntier = "auto"\n');
  writeFileSync(home.path('login'), `#!/bin/bash\nread -rsp 'Password: '; cat image\n`, { mode: 0o755 });
  const { call } = await startAgent(home);
  const terminal = { id: (await call('open')).terminal };
  const { outcome } = await call('exec', { terminal: terminal.id, command: './login', waitMs: LONG });
  expect(outcome).toBe('needs_secret');
  const view = viewImages(home, terminal);
  await view.ready;
  await view.attachment.write('hunter22\r');
  await eventually(() =>
    expect([...view.held.values()].map((data) => data.toString('base64'))).toEqual([image('AAAAAAAA')]),
  );
});

test("the PTY has the size of the viewer's cells in pixels", async ({ home, skip }) => {
  need('python3', skip);
  const size = `python3 -c 'import fcntl,struct,termios; print(struct.unpack("4H", fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))))'`;
  const terminal = await home.open(`${size}; read line; ${size}; read line`);
  await home.shows(terminal, '24, 80, 640, 384');
  const theme = { cell: { width: 10, height: 21 } };
  const view = home.view(terminal, { theme, maySize: true, window: { cols: 50, rows: 10 } });
  await view.ready;
  await view.attachment.write('\r');
  await home.shows(terminal, '10, 50, 500, 210');
});

isolatedTest(
  'the oldest images of all terminals go first, and a crash changes neither that nor any cell',
  async ({ home }) => {
    home.configure('[limits]\nimages = "1 MiB"\n');
    const image = (id) => kitty(`a=T,q=2,i=${id},s=400,v=256,c=9,r=1`, randomBytes(400 * 1024));
    writeFileSync(home.path('old'), image(1));
    const ended = await home.open('cat old');
    await home.ends(ended);
    const [first, second] = [await home.puppet(), await home.puppet()];
    const theme = { cell: { width: 10, height: 24 } };
    const sizer = home.view(first, { theme, maySize: true, window: { cols: 40, rows: 12 } });
    await sizer.ready;
    sizer.attachment.close();
    await first.print(`${image(1)}\r\n${sixel(200, 96)}\r\nend`);
    const view = viewImages(home, first);
    await eventually(() => expect(view.held.size).toBe(2));
    await second.print(image(1) + image(2));
    await eventually(() => expect(view.held.size).toBe(1));
    const text = '[image 400x256]\n[image 200x96]\n\n\n\nend';
    expect((await home.text(first)).trimEnd()).toBe(text);

    await home.killDaemon();
    for (const puppet of [first, second]) await puppet.print(kitty('a=p,i=1,U=1'));
    await eventually(() =>
      expect([first.input(), second.input()]).toEqual([expect.stringContaining('ENOENT'), '\x1b_Gi=1;OK\x1b\\']),
    );
    expect((await home.text(first)).trimEnd()).toBe(text);
    await eventually(() => expect([view.connections, view.held.size]).toEqual([2, 1]));
    const late = viewImages(home, ended);
    await late.attachment.closed;
    expect(late.held.size).toBe(0);
  },
);
