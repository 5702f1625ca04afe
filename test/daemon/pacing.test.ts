// What keeps berth quick and small changes nothing that anyone ends up seeing.

import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { Reference } from '../support/reference.ts';
import { test } from '../support/shared-daemon.ts';

const GRID = { cols: 80, rows: 24 };
const BYTES_A_MS = 125;

/** A viewer at the end of a link of 1 Mbit/s. It counts what it draws. */
function slowViewer(home, { id }, surface) {
  const viewer = { screen: new Reference(GRID, 200_000), bytes: 0, partials: 0, isPartial: false, undo: '' };
  let link = Promise.resolve();
  function carry(frame, isSnapshot) {
    link = link.then(async () => {
      await sleep(frame.bytes.length / BYTES_A_MS + (frame.padding?.length ?? 0) / BYTES_A_MS);
      if (isSnapshot && surface === 'painter') viewer.screen = new Reference(GRID, 200_000);
      if (isSnapshot) Object.assign(viewer, { isPartial: frame.partial === true }).screen.write(viewer.undo);
      viewer.screen.write(frame.bytes);
      viewer.undo = frame.undo ?? viewer.undo;
      viewer.bytes += frame.bytes.length;
      viewer.partials += Number(frame.partial === true);
    });
    return link;
  }
  viewer.attachment = home.client.attach(id, {
    surface,
    window: GRID,
    onSnapshot: (frame) => carry(frame, true),
    onOutput: (frame) => carry(frame, false),
  });
  home.attachments.push(viewer.attachment);
  return viewer;
}

test.for(['painter', 'outer'])(
  'on a slow link a flooded %s gets the screen alone, and its history afterwards',
  async (surface, { home }) => {
    const terminal = await home.open(
      'trap "echo; echo stopped; exec cat" INT; stty -echo; echo ready; read go; seq -f "line %.0f" 999999999',
    );
    const viewer = slowViewer(home, terminal, surface);
    await eventually(() => expect(viewer.screen.rows()).toContain('ready'));
    await viewer.attachment.write('\r');
    await eventually(() => expect(viewer.partials).toBeGreaterThan(3));
    await viewer.attachment.write('\x03');
    await home.shows(terminal, '^stopped$');
    const history = await home.text(terminal, { scrollback: true });
    await eventually(() =>
      expect([viewer.isPartial, viewer.screen.text().trimEnd().endsWith(history)]).toEqual([false, true]),
    );
    if (surface === 'painter') return;
    // No line of the outer scrollback is there twice, and none is missing unmarked. A Ctrl-C may cut the last ones.
    let next = 1;
    for (const line of viewer.screen.lines().slice(1, -GRID.rows)) {
      const skipped = /^\[berth: (\d+) lines? skipped\]$/.exec(line)?.[1];
      if (!skipped && line !== 'ready' && line !== `line ${next}`) expect(line).toBe(`line ${next}`);
      next += line === 'ready' ? 0 : Number(skipped ?? 1);
    }
  },
);

test('past the limit a burst is parked early, whole, and one that is watched stays live', async ({ home }) => {
  home.configure('park_after = "1h"\n[limits]\nlive_screens = 1');
  const fill = () => home.open('seq -f "%070.0f" 8000; echo full; exec cat');
  const watched = await fill();
  await home.view(watched).ready;
  const burst = await Promise.all(Array.from({ length: 8 }, fill));
  await eventually(async () =>
    expect((await home.client.list()).map(({ lastLine, parked }) => [lastLine, parked])).toEqual([
      ['full', false],
      ...burst.map(() => ['full', true]),
    ]),
  );
  const whole = await home.text(watched, { scrollback: true });
  expect(whole.split('\n')).toHaveLength(5023);
  for (const terminal of burst) expect(await home.text(terminal, { scrollback: true })).toBe(whole);
});

test('parked terminals that are killed together keep their last words, and a silent one is not woken', async ({
  home,
}) => {
  home.configure('park_after = "0ms"');
  const fill = (parting) => home.open(`trap '${parting} exit 7' HUP; seq 3000; echo full; read line`);
  const silent = await fill('');
  const talkers = await Promise.all(Array.from({ length: 8 }, () => fill('echo bye;')));
  await eventually(async () => {
    for (const info of await home.client.list()) expect(info).toMatchObject({ lastLine: 'full', parked: true });
  });
  home.configure('park_after = "1h"');
  await home.client.kill(silent.id);
  const ended = { state: 'exited', exit: { code: 7 }, lastLine: 'full', parked: true };
  expect(await home.client.get(silent.id)).toMatchObject(ended);
  await Promise.all(talkers.map(({ id }) => home.client.kill(id)));

  await home.killDaemon();
  expect(await home.client.get(silent.id)).toMatchObject(ended);
  const whole = await home.text(silent, { scrollback: true });
  expect(whole.split('\n')).toHaveLength(3001);
  for (const talker of talkers) expect(await home.text(talker, { scrollback: true })).toBe(`${whole}\nbye`);
});

test('a parked terminal is read, and shown with its screen first, also by the next daemon', async ({ home }) => {
  const puppet = await home.puppet();
  await puppet.print(`${'history\r\n'.repeat(100)}\x1b[?1h\x1b[32mgreen 日本`);
  const live = await home.client.read(puppet.id, { ansi: true });
  home.configure('park_after = "0ms"');
  await eventually(async () => expect((await home.client.get(puppet.id)).parked).toBe(true));
  home.configure('park_after = "1h"');
  await home.killDaemon();
  expect((await home.client.get(puppet.id)).parked).toBe(true);
  expect(await home.client.read(puppet.id, { ansi: true })).toEqual(live);

  const shown = [];
  home.view(puppet, {
    history: 'after',
    onSnapshot: ({ grid, bytes, partial }) => shown.push([partial, new Reference(grid).write(bytes)]),
  });
  await eventually(() =>
    expect(shown.map(([partial, screen]) => [partial, screen.lines().length])).toEqual([
      [true, 24],
      [undefined, 101],
    ]),
  );
  expect(shown[0][1].rows()).toEqual(shown[1][1].rows());
  await puppet.print(' more');
  expect(await home.text(puppet)).toMatch(/green 日本 more$/);
});
