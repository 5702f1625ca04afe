// What a keeper leaves in a launch's store, wherever it dies, and what the next one makes of it. No process is started.

import { closeSync, fstatSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Follower } from '../../src/keeper/follower.ts';
import { Input } from '../../src/keeper/input.ts';
import { OutputBuffer } from '../../src/keeper/output-buffer.ts';
import { Store } from '../../src/keeper/store.ts';
import { StoredLaunch } from '../../src/keeper/stored-launch.ts';
import { SharedWindow } from '../../src/keeper/window.ts';
import { platform } from '../../src/platform/index.ts';
import { fromKeeper } from '../../src/protocol/keeper.ts';

const DEATH = new Error('the keeper died');
const text = (bytes) => Buffer.from(bytes).toString();

function launch(memory = platform.sharedMemory) {
  const store = Store.create(memory);
  onTestFinished(() => closeSync(store.descriptors[0]));
  const limits = { outputBytes: 2 ** 24, inputBytes: 2 ** 20 };
  const stored = new StoredLaunch(store, { key: 'k', launch: { cols: 80 }, label: { name: 'job' }, limits });
  stored.started({ pid: 7, path: '/dev/pts/0', cgroup: null });
  return stored;
}

const adopt = ({ store }) => StoredLaunch.recover(Store.open(platform.sharedMemory, store.descriptors[0]));

function print({ log }, output) {
  log.addOutput(Buffer.from(log.batch.readBuffer.buffer, log.batch.readBuffer.byteOffset).write(output));
  log.flush();
}

function entriesOf({ log }) {
  const entries = [];
  log.follow(new Follower((frame) => entries.push(fromKeeper.decode(frame))), 0);
  log.unfollow();
  return entries.map(({ header: { type, position }, body }) => [type, position, text(body)]);
}

/** `take` says how many of the bytes the tty takes. */
function inputOf(stored, take = (bytes) => bytes.length) {
  const tty = { received: '' };
  const write = (bytes) => {
    const length = take(bytes);
    tty.received += text(bytes.subarray(0, length));
    return length;
  };
  const pty = { isRunning: true, mode: () => undefined, facts: () => undefined, write };
  const input = new Input(pty, stored.queue, 2 ** 20, (record, note) => stored.commit(record, note));
  function type(number, keys, more) {
    const outcomes = [];
    const header = { writer: 'w', id: number + 100, number, generation: 0, continues: false, ...more };
    input.add(header, Buffer.from(keys), (outcome) => outcomes.push(outcome));
    return outcomes[0];
  }
  return Object.assign(tty, { input, type });
}

test('the next keeper has the launch, its checkpoint, its log, its secrets and its exit', () => {
  const stored = launch();
  print(stored, 'old');
  print(stored, 'new');
  stored.putCheckpoint({ position: 3, summary: { title: 't' } }, Buffer.from('screen'));
  stored.addSecret('swordfish');
  stored.exited({ code: 3, signal: 0 });
  const next = adopt(adopt(stored));
  expect(next.describe()).toMatchObject({
    ...{ key: 'k', pid: 7, label: { name: 'job' }, end: 8, exit: { code: 3 } },
    checkpoint: { position: 3, summary: { title: 't' } },
    secrets: [{ position: 6, value: 'swordfish' }],
    handOvers: { count: 2, interruptedWrites: 0 },
  });
  expect(text(next.checkpoint.body())).toBe('screen');
  expect(entriesOf(next)).toEqual([
    ['output', 3, 'new'],
    ['secret', 6, ''],
    ['exit', 7, ''],
  ]);
});

test('a checkpoint takes the parts that it names from the one before, also in the next keeper', () => {
  const put = (stored, parts, body) => stored.putCheckpoint({ position: 0, summary: {}, parts }, Buffer.from(body));
  const first = launch();
  put(
    first,
    [
      [1, 1],
      [2, 2],
      [3, 3],
    ],
    'abbccc',
  );
  const next = adopt(first);
  // A call that had no answer is sent again.
  for (const _ of [1, 2]) put(next, [[4, 1], [3], [5, 2]], 'dee');
  expect(text(next.checkpoint.body())).toBe('dcccee');
  expect(() => put(next, [[6, 1], [2]], 'f')).toThrow('no part 2');
  expect(text(adopt(next).checkpoint.body())).toBe('dcccee');
});

test('a parked launch, which has no log, goes on at the position of its checkpoint', () => {
  const stored = launch();
  print(stored, 'old');
  stored.putCheckpoint({ position: 3, summary: {} }, Buffer.from('screen'));
  const next = adopt(stored);
  print(next, 'new');
  expect(entriesOf(next)).toEqual([['output', 3, 'new']]);
});

test('the next keeper logs a full batch and the read after it, and has room for more', () => {
  const stored = launch();
  const { batch } = stored.log;
  for (let reads = 0; reads < 31; reads++) batch.add(batch.readBuffer.fill(0x78).length, 0);
  batch.readBuffer.fill(0x78);
  const next = adopt(stored);
  print(next, 'more');
  expect(entriesOf(next)).toEqual([
    ['output', 0, 'x'.repeat(2 ** 17)],
    ['output', 2 ** 17, 'more'],
  ]);
});

test('a checkpoint gives the memory of the log back, however often that is repeated', () => {
  const stored = launch();
  for (let round = 0; round < 5; round++) {
    for (let chunk = 0; chunk < 500; chunk++) print(stored, 'x'.repeat(4000));
    stored.putCheckpoint({ position: stored.log.end, summary: {} }, Buffer.from(`screen ${round}`));
  }
  for (let tick = 0; tick < 2; tick++) stored.tick();
  const { blocks, size } = fstatSync(stored.store.descriptors[0]);
  expect(blocks * 512).toBeLessThanOrEqual(2 ** 18);
  expect(size).toBeLessThan(2 ** 24);
  expect(text(adopt(stored).checkpoint.body())).toBe('screen 4');
});

test('input that causes no output does not make the store grow', () => {
  const stored = launch();
  const { type } = inputOf(stored);
  for (let number = 0; number < 200; number++) {
    type(number, 'x'.repeat(50_000));
    stored.compactIfWasteful();
  }
  expect(stored.store.size).toBeLessThan(2 ** 21);
});

test('a launch whose shared memory cannot grow goes on, and is not adopted from a stale store', () => {
  vi.spyOn(console, 'error').mockImplementationOnce(() => {});
  const { sharedMemory } = platform;
  const map = (fd, length) => (length > 2 ** 18 ? expect.unreachable() : sharedMemory.map(fd, length));
  const stored = launch({ ...sharedMemory, map });
  for (let chunk = 0; chunk < 100; chunk++) print(stored, 'x'.repeat(4000));
  expect(entriesOf(stored).map(([, , body]) => body)).toEqual(Array(100).fill('x'.repeat(4000)));
  expect(() => adopt(stored)).toThrow('incomplete');
});

test('without shared memory, a store keeps its frames as it grows, is rewritten and shrinks', () => {
  const store = Store.create(undefined);
  const frame = (fill, length) => fromKeeper.encode('shared', {}, new Uint8Array(length).fill(fill));
  const frames = () => Array.from(store.extents(), (extent) => Buffer.from(store.view(extent)));
  const [kept, last] = [frame(1, 100), frame(3, 100)];
  const extent = store.append(kept);
  store.append(frame(2, 2 ** 17), frame(2, 2 ** 22));
  expect(frames().map((bytes) => bytes.lastIndexOf(0) < 100)).toEqual([true, true, true]);
  for (let round = 0; round < 2; round++) store.rewrite([extent]);
  store.trim();
  store.append(last);
  expect(frames()).toEqual([kept, last].map((bytes) => Buffer.from(bytes)));
  expect([store.descriptors, store.view(extent).buffer.byteLength]).toEqual([[], 2 ** 18]);
});

describe('the window', () => {
  /** A followed launch whose program prints until it has to wait. */
  function flooding(window, stored = launch()) {
    const { log } = stored;
    const daemon = { received: 0 };
    log.follow({ window, send: (frame) => (daemon.received += fromKeeper.decode(frame).body.length) }, 0);
    function flood() {
      const before = log.end;
      while (!log.isFull) log.addOutput(log.batch.readBuffer.fill(0x78).length);
      log.flush();
      return log.end - before;
    }
    return Object.assign(daemon, { stored, log, flood });
  }

  test('is shared by the terminals that are behind, and is whole again once they have caught up or gone', () => {
    const window = new SharedWindow();
    const [first, ...others] = Array.from({ length: 60 }, () => flooding(window));
    expect(first.flood()).toBeGreaterThanOrEqual(2 ** 19);
    const ahead = others.map(({ flood }) => flood());
    expect(ahead.reduce((sum, bytes) => sum + bytes)).toBeLessThan(2 ** 23);
    expect(ahead.at(-1)).toBeGreaterThan(2 ** 15);
    first.log.markParsed(first.received);
    expect(first.flood()).toBeLessThan(2 ** 16);
    for (const [index, { log }] of others.entries()) index % 2 ? log.markParsed(log.end) : log.unfollow();
    first.log.markParsed(first.received);
    expect(first.flood()).toBeGreaterThanOrEqual(2 ** 19);
  });

  test('lets an entry through that is larger than itself, though the daemon has not reported its last bytes', () => {
    const window = new SharedWindow();
    for (let others = 0; others < 100; others++) window.update({}, 2 ** 20);
    const stored = launch();
    print(stored, 'prompt');
    for (let reads = 0; reads < 62; reads++) stored.log.addOutput(stored.log.batch.readBuffer.fill(0x78).length);
    const daemon = flooding(window, stored);
    expect(daemon.received).toBe(6 + 31 * 4096);
    daemon.log.markParsed(daemon.received - 2 ** 15);
    expect(daemon.received).toBe(stored.log.end);
  });

  test('holds the memory of a batch only during a flood', () => {
    const { stored, flood } = flooding(new SharedWindow());
    const resident = () => fstatSync(stored.store.descriptors[0]).blocks * 512;
    for (let tick = 0; tick < 3; tick++) stored.tick();
    flood();
    const during = resident();
    for (let tick = 0; tick < 2; tick++) stored.tick();
    expect(during - resident()).toBeGreaterThan(100_000);
  });
});

describe('deferred output', () => {
  function deferring(count) {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const sent = [];
    const follower = new Follower((frame) => {
      const { header, body } = fromKeeper.decode(frame);
      sent.push(text(body) || header.type);
    });
    const launches = Array.from({ length: count }, () => launch());
    for (const { log } of launches) {
      log.follow(follower, 0);
      log.setDeferring(true);
    }
    return [sent, ...launches];
  }

  test('is stored at once, and sent for all terminals together, well within the time that a query has', () => {
    const [sent, first, second] = deferring(2);
    print(first, 'one');
    vi.advanceTimersByTime(20);
    print(second, 'two');
    expect([sent, entriesOf(adopt(first))]).toEqual([[], [['output', 0, 'one']]]);
    vi.advanceTimersByTime(10);
    expect(sent).toEqual(['one', 'two']);
  });

  test.for([
    ['deferring ends', ({ log }) => log.setDeferring(false), []],
    ['the program exits', (stored) => stored.exited({ code: 0, signal: 0 }), ['exit']],
    ['a flood begins', (stored) => print(stored, 'x'.repeat(4096)), ['x'.repeat(4096)]],
  ])('is sent at once when %s', ([, act, more]) => {
    const [sent, stored] = deferring(1);
    print(stored, 'frame');
    act(stored);
    expect(sent).toEqual(['frame', ...more]);
  });
});

describe('output that is not in the log yet', () => {
  const area = () => ({ words: new Float64Array(2), read: new Uint8Array(16), batch: new Uint8Array(64) });

  /** The same memory, for a keeper that dies after this many changes to it. A copy or a fill can stop halfway. */
  function dyingAfter(steps, { words, read, batch }) {
    const set = (target, index, value) => {
      if (steps-- <= 0) throw DEATH;
      return Reflect.set(target, index, value);
    };
    const bytewise = (bytes) =>
      Object.assign(bytes.subarray(), {
        set: (source, at) => source.every((byte, index) => set(bytes, at + index, byte)),
        fill: (byte, from = 0, to = bytes.length) => {
          for (let index = from; index < to; index++) set(bytes, index, byte);
        },
      });
    return { words: new Proxy(words, { set }), read: bytewise(read), batch: bytewise(batch) };
  }

  function survives(act) {
    try {
      act();
      return true;
    } catch (error) {
      if (error !== DEATH) throw error;
      return false;
    }
  }

  test('is there exactly once, wherever the keeper dies and wherever the next one does', () => {
    let deaths = 0;
    for (let first = 0; first < 12; first++) {
      for (let second = 0; second < 24; second++) {
        const memory = area();
        memory.read.set(Buffer.from('one'));
        new OutputBuffer(memory).add(3, 5);
        memory.read.set(Buffer.from('t\0o'));
        deaths += !survives(() => new OutputBuffer(dyingAfter(first, memory)).add(3, 5));
        deaths += !survives(() => new OutputBuffer(dyingAfter(second, memory)).recover(5));
        const last = new OutputBuffer(memory);
        last.recover(5);
        expect(text(last.bytes), `after ${first} and ${second} steps`).toBe('onet\0o');
      }
    }
    expect(deaths).toBeGreaterThan(200);
  });

  test('is not logged again if the keeper died just after logging it', () => {
    const memory = area();
    memory.read.set(Buffer.from('one'));
    new OutputBuffer(memory).add(3, 5);
    const next = new OutputBuffer(memory);
    next.recover(8);
    expect(next.length).toBe(0);
  });
});

describe('input', () => {
  test.for(['as it was recorded', 'after a checkpoint'])('that waits is written by the next keeper, %s', (when) => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const stored = launch();
    const room = [2];
    const first = inputOf(stored, () => room.pop() ?? 0);
    first.type(1, 'half', { generation: 2 });
    first.type(2, 'way', { generation: 2, note: 'typed' });
    first.input.addReply(9, Buffer.from('<reply>'));
    if (when === 'after a checkpoint') stored.putCheckpoint({ position: 0, summary: {} }, Buffer.from('screen'));

    const next = adopt(stored);
    const second = inputOf(next);
    second.input.pump();
    second.input.addReply(9, Buffer.from('<reply>'));
    expect(second.type(2, 'way', { generation: 2, isResent: true })).toBe('accepted');
    expect(second.type(2, 'way', { generation: 2, id: 999 })).toBe('duplicate');
    expect(second.type(3, 'late', { generation: 1 })).toBe('superseded');
    expect([first.received, second.received]).toEqual(['ha', 'lf<reply>way']);
    expect(entriesOf(next)).toEqual([['note', 0, '']]);
  });

  test('that a keeper died while writing is not written again, and its sender is told', () => {
    const stored = launch();
    const dying = inputOf(stored, () => {
      throw DEATH;
    });
    expect(() => dying.type(1, 'rm *\r')).toThrow(DEATH);
    const next = adopt(adopt(stored));
    const tty = inputOf(next);
    expect(() => tty.type(1, 'rm *\r', { isResent: true })).toThrow(expect.objectContaining({ code: 'input_lost' }));
    expect(tty.type(2, 'ls\r', { isResent: true })).toBe('accepted');
    expect(tty.received).toBe('ls\r');
    expect(next.describe().handOvers).toEqual({ count: 2, interruptedWrites: 1 });
  });

  test('that stopped inside a paste still holds replies back', () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const stored = launch();
    inputOf(stored).type(1, 'start', { continues: true });
    const tty = inputOf(adopt(stored));
    tty.input.addReply(1, Buffer.from('<reply>'));
    tty.type(2, 'end');
    expect(tty.received).toBe('end<reply>');
  });
});
