// Hands a keeper the terminal that a released daemon left, and has today's daemon use every kind of message on it.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FrameSplitter } from '../../src/protocol/frames.ts';
import { eventually } from '../support/home.ts';
import { distinct, shapeOf } from './shapes.ts';
import { CODECS } from './surface.ts';

/** It stops inside a sequence, and then runs each line that it is sent. */
export const PROGRAM = String.raw`stty -echo; seq 60; printf '\033]2;frozen\007\033[1;35m日本\033[?2004h\033[3'; while read -r line; do eval "$line"; done`;

const TAP = join(import.meta.dirname, 'tap.mjs');
const SHAPE = { opaque: ['label', 'summary', 'note', 'env', 'cgroup'], literal: /(\.type|\.target|result\.value)$/ };
const terminal = { id: 'frozen' };

async function handOver(home, file, frames) {
  const [socket, lock] = [join(home.dir, 'run/keeper-frozen.sock'), join(home.dir, 'keeper-frozen.lock')];
  const env = { ...home.env, TAP: home.path('tap') };
  spawn(process.execPath, ['--import', TAP, file, socket, lock], { stdio: 'ignore', env });
  const old = await eventually(async () => {
    const connection = dial(socket);
    await once(connection, 'connect');
    return connection;
  });
  async function call(kind) {
    old.write(Buffer.from(frames[kind], 'hex'));
    return JSON.parse((await once(old, 'data'))[0].subarray(9));
  }
  // Before a hello it fails, which nothing that a user does can bring about at will.
  await call('sync');
  await call('hello');
  await call('spawn');
  await eventually(async () => expect((await call('sync')).value).toBe(frames.position));
  await call('putCheckpoint');
  await call('goodbye');
  old.destroy();
}

/** Of what has crossed so far. The calls of the first connection are the released daemon's, and are left out. */
function shapesOf(home) {
  const [splitters, calls, lines] = [{}, {}, []];
  for (const line of readFileSync(home.path('tap'), 'utf8').split('\n').slice(0, -1)) {
    const [connection, way, hex] = line.split(' ');
    splitters[connection + way] ??= new FrameSplitter(2 ** 24, (frame) => {
      const { kind, header } = CODECS[way].decode(frame);
      const call = `${connection} ${header.id}`;
      if (way === 'toKeeper') calls[call] = kind;
      if (connection !== '0' || kind === 'failure')
        lines.push(...shapeOf(header, kind === 'result' ? `${calls[call]} result` : kind, SHAPE));
      if (kind === 'result') lines.push(kind);
    });
    splitters[connection + way].push(Buffer.from(hex, 'hex'));
  }
  return distinct(lines);
}

/** Gives the shapes of all that was said. */
export async function useKeeper(home, file, frames) {
  const { client } = home;
  async function run(line, text) {
    await client.write('frozen', { text: `${line}\n` });
    await home.shows(terminal, text);
  }
  home.configure('park_after = "0ms"');
  await handOver(home, file, frames);

  expect(await client.list()).toMatchObject([{ name: 'frozen', title: 'frozen', lastLine: '日本', parked: true }]);
  expect(await client.search({ text: '^(1|日本)$', regex: true })).toMatchObject([{ line: 1 }, { line: 61 }]);
  expect(await home.text(terminal)).toMatch(/60\n日本$/);
  expect(await home.text(terminal, { scrollback: true, ansi: true })).toBe(frames.text);
  // It ends the sequence that the checkpoint had only the start of.
  await run('echo 2m green', 'green');
  expect(await home.text(terminal, { ansi: true })).toContain('\x1b[0;1;32m green');

  // More than a keeper sends ahead of what has been parsed.
  await run('seq 100000', '^100000$');
  await client.resize('frozen', { cols: 30, rows: 12 });
  await run('stty size', '^12 30$');
  await run(String.raw`stty -icanon; printf '\033[5n'; head -c 4 | tr '\033' E; stty icanon; echo .`, '^E\\[0n\\.$');

  const recording = await client.record('frozen', true);
  await run(`trap : INT; sh -c 'echo job; exec sleep 999'; echo "ended $?"`, '^job$');
  await client.signal('frozen', 'INT');
  await home.shows(terminal, '^ended 130$');
  await client.record('frozen', false);
  expect(readFileSync(recording.path, 'utf8')).toContain('ended 130');

  await run(`echo Password:; read -r word; echo "$word has \${#word}"`, '^Password:$');
  expect((await client.diagnose('frozen')).input).toMatchObject({ echo: false, canonical: true });
  await client.write('frozen', { text: 'typed ahead' });
  const request = await client.requestInput('frozen', { reason: 'A test', secret: true });
  await client.respond(request.id, { value: 'swordfish' });
  await home.shows(terminal, '^\\*+ has 9$');

  // The keeper starts the next daemon, and hands it the new checkpoint and the secret.
  await eventually(async () => expect(await client.get('frozen')).toMatchObject({ parked: true }));
  await home.killDaemon();
  await run('echo "again $word"', '^again \\*+$');
  const view = await home.view(terminal).ready;
  view.attachment.write('echo viewer\r');
  await home.shows(terminal, '^viewer$');

  // It goes to this keeper unless that is of an older version.
  const opened = await home.open('read status; exit $status');
  await client.write(opened.id, { text: '3\n' });
  await home.ends(opened);
  expect((await client.get(opened.id)).exit).toMatchObject({ code: 3 });
  await eventually(() => expect(shapesOf(home)).toContain('heartbeat'));
  expect(await client.kill('frozen')).toMatchObject({ state: 'exited' });
  await client.remove('frozen');
  await client.stopDaemon();
  return eventually(() => {
    const shapes = shapesOf(home);
    expect(shapes).toContain('goodbye');
    return shapes;
  });
}
