// Images in `berth attach`, with outer terminals that speak one protocol or none.

import { expect } from 'vitest';
import { decodeSixel } from '../../src/screen/images/sixel.ts';
import { eventually } from '../support/home.ts';
import { iterm, kitty, png, sixel } from '../support/images.ts';
import { finish } from '../support/model.ts';
import { test } from '../support/shared-daemon.ts';

const PNG = png(160, 48);
const CELL = '\x1b[6;16;8t';
const ANSWERS = {
  none: `${CELL}\x1b[?1;2c`,
  sixel: `${CELL}\x1b[?62;4c`,
  kitty: `${CELL}\x1b_Gi=31;OK\x1b\\\x1b[?62;c`,
  iterm: '\x1b]1337;ReportCellSize=8.0;4.0;2.0\x1b\\\x1b[?62c',
};

/** `drawn` gets each image sequence, with the cursor's place at the time. */
async function attach(home, puppet, protocol, options) {
  const window = home.window(['attach', puppet.id], { answers: null, ...options });
  const { parser, buffer } = window.screen.terminal;
  const drawn = [];
  const record = (data) => drawn.push({ data, at: [buffer.active.cursorX, buffer.active.cursorY] }) > 0;
  parser.registerCsiHandler({ final: 'c' }, () => window.pty.write(Buffer.from(ANSWERS[protocol])) > 0);
  parser.registerDcsHandler({ final: 'q' }, record);
  parser.registerOscHandler(1337, (data) => data.startsWith('File') && record(data));
  parser.registerApcHandler({ final: 'G' }, (data) => data.includes('a=q') || record(data));
  await window.attached();
  return Object.assign(window, { drawn });
}

const pixelsOf = (sixels, height) => finish(decodeSixel(Buffer.from(sixels), { width: 160, height }));

test('a terminal without images shows a placeholder, and programs are told of none', async ({ home }) => {
  const puppet = await home.puppet();
  await puppet.print(`${sixel(160, 48)}\r\nend`);
  const window = await attach(home, puppet, 'none');
  await window.shows(`[image 160x48]${'░'.repeat(6)}\n${'░'.repeat(20)}\n${'░'.repeat(20)}\nend`);
  await eventually(async () => {
    await puppet.print('\x1b[c');
    expect(puppet.input()).toContain('\x1b[?62;22c');
  });
  expect(window.raw).not.toMatch(/\x1b[_P]|6974/);
});

test('sixel is drawn in its cells after attaching, and never on the last row', async ({ home }) => {
  const puppet = await home.puppet();
  await puppet.print(`\x1b[22;3H${sixel(160, 48)}\x1b[31m`);
  const window = await attach(home, puppet, 'sixel');
  await window.until(() => window.drawn.length === 1 && window.screen.rows().join('') === '');
  await puppet.print('\r\nend');
  await window.until(() => window.drawn.length === 2 && window.screen.rows().join('') === 'end');
  const [first, second] = window.drawn;
  expect([first.at, second.at]).toEqual([
    [2, 21],
    [2, 22],
  ]);
  expect([...pixelsOf(first.data, 32), ...pixelsOf(second.data, 16)]).toEqual([
    ...pixelsOf(sixel(160, 48).slice(3, -2), 48),
  ]);
  await window.until(() => expect(window.screen.state()).toMatchObject({ cursor: [3, 23], pen: '1000001/0/0/0/' }));
});

test("kitty's images are placed, cropped to a smaller window, and deleted with their cells", async ({ home }) => {
  const puppet = await home.puppet({ sizePolicy: 'fixed' });
  await puppet.print(`${kitty('a=T,f=100', PNG)}\r\n`);
  const [whole, cropped] = [await attach(home, puppet, 'kitty'), await attach(home, puppet, 'kitty', { cols: 10 })];
  const commands = ({ drawn }) => drawn.map(({ data }) => data.replace(/,[ip]=\d+/g, '')).slice(-2);
  for (const [window, width] of [
    [whole, 160],
    [cropped, 80],
  ])
    await window.until(() =>
      expect(commands(window)).toEqual([
        `a=t,f=100,q=2,m=0;${PNG.toString('base64')}`,
        `a=p,x=0,y=0,w=${width},h=48,X=0,Y=0,C=1,q=2`,
      ]),
    );
  await puppet.print('\x1b[H\x1b[J');
  for (const window of [whole, cropped]) await window.until(() => commands(window)[1] === 'a=d,d=I,q=2');
  expect(puppet.input()).toBe('');
});

test("iTerm2's files are passed on as they are", async ({ home }) => {
  const puppet = await home.puppet();
  await puppet.print(`ab${iterm(PNG)}`);
  const window = await attach(home, puppet, 'iterm');
  await window.until(() => window.drawn.length === 1);
  expect(window.drawn[0].at).toEqual([2, 0]);
  expect(window.drawn[0].data).toMatch(/^File=inline=1;size=\d+;width=20;height=3;/);
  expect(window.drawn[0].data.split(':')[1]).toBe(PNG.toString('base64'));
});
