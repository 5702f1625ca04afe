// What goes into a checkpoint, what is sent to the keeper, and what comes back.

import { deflateRawSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Scheduler } from '../../src/daemon/base/scheduler.ts';
import { LaunchHandle } from '../../src/daemon/keepers/launch-handle.ts';
import { unpackBody } from '../../src/daemon/launch/checkpoint.ts';
import { isCheckpointDue } from '../../src/daemon/launch/checkpoint-rule.ts';
import { CheckpointStore } from '../../src/daemon/launch/checkpoint-store.ts';
import { zlib } from '../../src/daemon/launch/compression.ts';
import { Tail } from '../../src/daemon/launch/tail.ts';
import { StoredCheckpoint } from '../../src/keeper/stored-checkpoint.ts';
import { Codec } from '../../src/protocol/frames.ts';
import { restoreScreen } from '../../src/screen/saved.ts';
import { finish, Model } from '../support/model.ts';

const KiB = 1024;
const numbered = (count) => Array.from({ length: count }, (_, i) => `line ${i * 7919}\r\n`).join('');
const textOf = ({ pieces }) => Buffer.concat(pieces.map(({ bytes }) => bytes)).toString();

function launchOn(version) {
  const held = new StoredCheckpoint();
  const launch = {
    sent: [],
    isRefusing: false,
    model: new Model(),
    reader: { position: 0, bytesRead: 0, tail: new Tail() },
  };
  async function call(_, header, body) {
    launch.sent.push(body.length);
    if (launch.isRefusing) throw new Error('refused');
    held.replace(version === 1 ? { ...header, parts: undefined } : header, body);
  }
  const handle = new LaunchHandle({ version, call }, { key: 'k' });
  const dependencies = {
    scheduler: new Scheduler(),
    memory: { freed() {}, runsShort() {} },
    unsaved: { bytes: 0 },
    observers: {},
  };
  launch.store = new CheckpointStore(handle, launch.reader, dependencies);
  launch.print = async (output) => {
    launch.model.write(output);
    launch.reader.position += output.length;
    launch.reader.tail.add({ end: launch.reader.position, cursor: { x: 0, y: 0 }, bytes: Buffer.from(output) });
    await launch.store.storeForParking(launch.model.screen);
  };
  launch.wake = async () => {
    const before = [launch.model.state(), textOf(launch.reader.tail.between(0, 1e9))];
    launch.store = new CheckpointStore(handle, launch.reader, dependencies);
    launch.model.use(finish(restoreScreen(await launch.store.restore(held.body()), launch.model.options, zlib)));
    expect([launch.model.state(), textOf(launch.reader.tail.between(0, 1e9))]).toEqual(before);
  };
  return launch;
}

test('a keeper is sent each block once, also by the next daemon', async () => {
  const launch = launchOn(2);
  await launch.print(numbered(4200));
  await launch.print('more');
  await launch.wake();
  await launch.print('more');
  await launch.wake();
  expect(launch.sent.map((length) => length < launch.sent[0] / 10)).toEqual([false, true, true]);
});

test('a released keeper is sent the whole body each time', async () => {
  const launch = launchOn(1);
  await launch.print(numbered(2000));
  await launch.print('more');
  await launch.wake();
});

test('a checkpoint that did not arrive does not count, and the next is whole', async () => {
  const launch = launchOn(2);
  launch.isRefusing = true;
  await expect(launch.print(numbered(2000))).rejects.toThrow('refused');
  expect(launch.store.isCurrent).toBe(false);
  launch.isRefusing = false;
  await launch.print('more');
  expect(launch.store.isCurrent).toBe(true);
  await launch.wake();
});

test("a released body keeps its tail, with a command's start and the gap after it", async () => {
  const codec = new Codec({ plain: 1, deflated: 2 });
  const pieces = [
    [12, 3, 4, 2],
    [14, 0, 0, 2],
    [92, 0, 0, 2],
  ];
  const tail = { start: 90, kept: { from: 10, to: 14, count: 2, room: 0 }, commands: [[10, 92]], pieces };
  const plain = codec.encode('plain', { screen: { top: 5 }, screenBytes: 6, tail }, Buffer.from('screenaabbcc'));
  for (const bytes of [plain, codec.encode('deflated', {}, deflateRawSync(plain))]) {
    const body = await unpackBody(bytes);
    const held = body.tail.between(10, 92);
    expect([Buffer.from(body.screen.bytes).toString(), body.screen.facts]).toEqual(['screen', { top: 5 }]);
    expect([textOf(held), held.gapAt, held.pieces[0].cursor, body.tail.endOf(10)]).toEqual([
      'aabbcc',
      2,
      { x: 3, y: 4 },
      92,
    ]);
  }
});

test.each([
  [100 * KiB, 2 ** 30, 60_000, false],
  [300 * KiB, 300 * KiB, 100, false],
  [300 * KiB, 300 * KiB, 3000, true],
  [200 * KiB, 2 ** 30, 100, true],
])(
  'with %i bytes of log, %i in all, after %i ms, a checkpoint is due: %s',
  (bytes, bytesInAll, sinceCheckpointMs, isDue) => {
    expect(isCheckpointDue({ bytes, bytesInAll, sinceCheckpointMs })).toBe(isDue);
  },
);

describe('the tail', () => {
  function filled(count, size, tail = new Tail(), from = 0) {
    for (let i = 1; i <= count; i++)
      tail.add({ end: from + i * size, cursor: { x: 0, y: 0 }, bytes: Buffer.alloc(size, 'x') });
    return tail;
  }

  test('holds the newest 512 KiB, and little more', () => {
    const tail = filled(2000, KiB);
    expect([2000 - 512, 2000 - 600].map((since) => tail.between(since * KiB, 1e9).gapAt)).toEqual([undefined, 0]);
    expect(textOf(tail.between((2000 - 512) * KiB, 1e9))).toHaveLength(512 * KiB);
  });

  test('holds a bounded number of small pieces', () => {
    expect(filled(100_000, 1).between(0, 1e9).pieces.length).toBeLessThan(21_000);
  });

  test('keeps the start of the last command, and nothing of what came before it', () => {
    const tail = filled(10, KiB);
    tail.keepStart(10 * KiB, false);
    filled(2000, KiB, tail, 10 * KiB);
    const { pieces, gapAt } = tail.between(0, 1e9);
    expect([pieces[0].end, gapAt >= 32, pieces[gapAt].end - pieces[gapAt - 1].end > KiB]).toEqual([
      11 * KiB,
      true,
      true,
    ]);
    expect(tail.between(10 * KiB, 42 * KiB).gapAt).toBeUndefined();
  });
});
