// What a user sees of a damaged database, and of an upgrade of one.

import { cpSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { BERTH, eventually } from '../support/home.ts';
import { sharing } from '../support/sharing.ts';
import { inDatabase, pagesOf, RELEASED, zero } from './files.ts';

describe('after damage to three tables', () => {
  const test = sharing(async ({ home }) => {
    const { client } = home;
    const path = join(home.dir, 'berth.db');
    const terminal = await home.shell();
    const recording = await client.record(terminal.id, true);
    await client.exec({ terminal: terminal.id, command: 'echo before' });
    const guest = await home.guest({});
    await home.berth(['daemon', 'stop']);
    cpSync(path, home.path('copy.db'));
    expect(inDatabase(home.path('copy.db'), (copy) => copy.prepare('SELECT * FROM journal').all())).toHaveLength(1);

    for (const table of ['terminals', 'recordings', 'journal'])
      zero(path, pagesOf(home.path('copy.db'), table)[0].pageno);
    return { client, terminal, recording, guest };
  });

  test('a terminal and its recording go on', async ({ shared: { home, client, terminal, recording, guest } }) => {
    expect(await client.exec({ terminal: terminal.id, command: 'echo after' })).toMatchObject({ output: 'after' });
    expect(await guest.recordings()).toMatchObject([{ id: recording.id, terminal: terminal.id, state: 'recording' }]);
    expect((await home.berth(['record', 'export', recording.id])).stdout).toMatch(/before.*after/s);
  });

  test('the owner is told, and a guest is not', async ({ shared: { home, guest } }) => {
    for (const verb of ['list', 'status']) expect((await home.berth([verb])).stderr).toContain('journal rows (0 kept)');
    expect(await home.berth(['doctor'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/fail +database.*journal/),
    });
    expect((await guest.status()).damage).toBeUndefined();
  });

  test('the notice ends when the damaged file is removed', async ({ shared: { home, client } }) => {
    rmSync((await client.status()).damage.split(': ').at(-1));
    expect(await home.berth(['list'])).toMatchObject({ code: 0, stderr: '' });
  });
});

describe('a database that is removed', () => {
  const test = sharing(async ({ home }) => {
    const { client } = home;
    const remove = () => {
      for (const name of readdirSync(home.dir)) if (name.startsWith('berth.db')) rmSync(join(home.dir, name));
    };
    const { id } = await home.shell();
    await client.exec({ terminal: id, command: 'echo before' });
    return { client, id, remove };
  });

  test('is written again by a daemon that has it open', async ({ shared: { home, client, id, remove } }) => {
    expect((await client.status()).damage).toBeUndefined();
    remove();
    await eventually(async () => expect((await client.status()).damage).toMatch(/missing.*Nothing was lost/));
    await client.exec({ terminal: id, command: 'echo after' });
    await home.killDaemon();
    expect(await client.journal({ text: 'echo' })).toHaveLength(2);
  });

  test('while no daemon runs is reported as lost', async ({ shared: { home, client, id, remove } }) => {
    await home.berth(['daemon', 'stop']);
    remove();
    expect((await home.berth(['list'])).stderr).toMatch(/missing or empty.*tokens.*journal rows \(0 kept\)/);
    expect(await client.exec({ terminal: id, command: 'echo still' })).toMatchObject({ output: 'still' });
    rmSync((await client.status()).damage.split(': ').at(-1));
    expect(await home.berth(['list'])).toMatchObject({ code: 0, stderr: '' });
  });
});

describe('when everything is lost', () => {
  const test = sharing(async ({ home }) => {
    const { client } = home;
    home.configure('[approvals]\ntier = "auto"');
    const terminal = await home.shell();
    const { id } = await client.record(terminal.id, true);
    const agent = await home.guest({ kind: 'agent', workspaceOf: home.work });
    const script = `until [ -e go ]; do sleep 0.05; done; ${process.execPath} ${BERTH} token list >said 2>&1; echo ended >>said`;
    await client.exec({ command: `echo '${script}' >later.sh`, cwd: home.work });
    await agent.exec({ terminal: terminal.id, command: 'sh later.sh &' });
    await home.berth(['daemon', 'stop']);
    truncateSync(join(home.dir, 'berth.db'));
    return { client, terminal, id };
  });

  test("an agent's process does not become the owner", async ({ shared: { home, client, terminal } }) => {
    await client.exec({ terminal: terminal.id, command: 'touch go' });
    await eventually(() => expect(home.file('said')).toContain('ended\n'));
    expect(home.file('said')).toContain('This was started by the agent');
    expect(
      await client.exec({ terminal: terminal.id, command: `${process.execPath} ${BERTH} token list` }),
    ).toMatchObject({ exitCode: 0 });
  });

  test("a recording does not become anyone's", async ({ shared: { home, client, id } }) => {
    expect(await client.recordings()).toMatchObject([{ id, name: 'unknown' }]);
    expect(await (await home.guest({})).recordings()).toEqual([]);
  });
});

describe('credentials that a release stored', () => {
  const test = sharing(async ({ home }) => {
    const { client } = home;
    const path = join(home.dir, 'berth.db');
    const secret = 'Ǉhunter2';
    const line = `deploy --password ${secret}`;
    const token = `ghp_${'Zq7'.repeat(12)}`;
    const long = `deploy ${'x'.repeat(36)} ${token}`;
    cpSync(RELEASED, home.dir, { recursive: true });
    inDatabase(path, (old) => {
      old.prepare("UPDATE terminals SET record = json_set(record, '$.endedAt', ?)").run(new Date().toISOString());
      const set = (table, column, where, changes) =>
        old
          .prepare(`UPDATE ${table} SET ${column} = json_patch(${column}, ?) WHERE ${where}`)
          .run(JSON.stringify(changes));
      const asked = { command: long.replace(token, '***'), reason: `nothing allows \`${long.slice(0, 60)}…\`` };
      set('approvals', 'record', 'true', asked);
      set('events', 'data', "type LIKE 'approval.%'", asked);
      set('events', 'data', "type LIKE 'command.%'", { command: line });
      set('terminals', 'record', 'rowid = 1', {
        command: ['deploy', `--password=${secret}`],
        harness: { resume: line },
      });
      set('terminals', 'record', 'rowid = 2', { context: { API_TOKEN: secret } });
      old.exec(`INSERT INTO grants SELECT 'g2', json_set(record, '$.id', 'g2') FROM grants`);
      set('grants', 'record', "id = 'g2'", { covers: `gh ${token}`, rule: { words: ['gh', token] } });
      const request = { id: 'i1', state: 'expired', terminal: 't1', name: 'a', secret: true, raw: false, digest: '' };
      old.exec("INSERT INTO input_requests SELECT 'i1', record FROM approvals");
      set('input_requests', 'record', 'true', {
        ...request,
        program: { pid: 1, name: 'a' },
        command: line,
        reason: line,
      });
      old
        .prepare(`INSERT INTO journal SELECT id + 1, 'k', terminal, name, workspace, profile, ?, cwd, actor_kind, actor_name, approval,
        started_at, ended_at, outcome, exit_code, signal, detected_by, recording FROM journal LIMIT 1`)
        .run(line);
      old.prepare("INSERT INTO terminals VALUES ('removed', ?)").run(line.repeat(1000));
      old.exec("DELETE FROM terminals WHERE id = 'removed'");
    });
    // The index holds runs of three characters, in lower case.
    const traces = () => {
      const files = readdirSync(home.dir).filter((name) => name.startsWith('berth.db'));
      const bytes = Buffer.concat(files.map((name) => readFileSync(join(home.dir, name))));
      return ['hunter2', 'Zq7', 'ǉhu'].filter((trace) => bytes.includes(trace));
    };
    expect(traces()).toHaveLength(3);
    await client.status();
    return { client, path, traces };
  });

  test('are nowhere in the files', ({ shared: { traces } }) => {
    expect(traces()).toEqual([]);
  });

  test('are masked in the journal, and cannot be searched for', async ({ shared: { client } }) => {
    expect(await client.journal({ text: 'deploy' })).toMatchObject([{ command: 'deploy --password ***' }]);
    expect(await client.journal({ text: 'hunter' })).toEqual([]);
  });

  test('take their grants with them, which does not count as damage', async ({ shared: { client } }) => {
    expect(await client.grants()).toMatchObject([{ covers: 'echo granted' }]);
    expect((await client.status()).damage).toBeUndefined();
  });

  test('are masked in the records of a database that is sound', async ({ shared: { home, path } }) => {
    await home.berth(['daemon', 'stop']);
    inDatabase(path, (now) => {
      const records = (table) =>
        now
          .prepare(`SELECT record FROM ${table} ORDER BY rowid`)
          .all()
          .map(({ record }) => JSON.parse(record));
      expect(records('terminals').map(({ isMasked }) => isMasked)).toEqual([true, undefined]);
      expect(records('terminals')[1]).toMatchObject({ context: { API_TOKEN: '***' }, isContextMasked: true });
      expect(records('approvals')).toMatchObject([{ reason: 'nothing allows `deploy …`' }]);
      expect(now.prepare('PRAGMA user_version').get().user_version).toBe(6);
      expect(now.prepare('PRAGMA integrity_check').get().integrity_check).toBe('ok');
    });
  });
});
