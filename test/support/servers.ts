// A real sshd and real NATS servers, on loopback.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { eventually } from './eventually.ts';
import { pathOf } from './programs.ts';
import { freePort } from './relay.ts';

/** Resolves once it has said `ready`. */
export async function startServer(program, args, ready, options) {
  const child = spawn(pathOf(program), args, { stdio: ['ignore', 'ignore', 'pipe'], ...options });
  const exited = once(child, 'exit');
  const server = { log: '', pid: child.pid, stop: () => Promise.all([child.kill('SIGKILL'), exited]) };
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      server.log += text;
      if (ready.test(server.log)) resolve();
    });
    exited.then(() => reject(new Error(server.log)));
  });
  return server;
}

/** Another test may take a port between its being found free and being bound. */
async function onFreePort(start) {
  for (;;) {
    const port = await freePort();
    try {
      return Object.assign(await start(port), { port });
    } catch (error) {
      if (!/address already in use/i.test(error.message)) throw error;
    }
  }
}

/** Whoever logs in has `env`, and finds `berth` in `bin`. `config` is for the client. */
export async function startSshd(root, env, berth) {
  const folder = join(root, 'ssh');
  const [bin, config, knownHosts] = ['bin', 'config', 'known_hosts'].map((name) => join(folder, name));
  mkdirSync(bin, { recursive: true });
  // Its empty directory for dropping privileges, which its service would make.
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  for (const key of ['host', 'user', 'other'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(folder, key)]);
  writeFileSync(join(bin, 'berth'), `#!/bin/sh\nexec '${process.execPath}' '${berth}' "$@"\n`, { mode: 0o755 });
  const variables = Object.entries({ ...env, PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin` });
  const settings = {
    ...{ ListenAddress: '127.0.0.1', HostKey: join(folder, 'host'), AuthorizedKeysFile: join(folder, 'user.pub') },
    ...{ PidFile: 'none', StrictModes: 'no', PasswordAuthentication: 'no', KbdInteractiveAuthentication: 'no' },
    SetEnv: variables.map((pair) => `"${pair.join('=')}"`).join(' '),
  };
  const toLines = (options) =>
    Object.entries(options)
      .map((pair) => `${pair.join(' ')}\n`)
      .join('');
  writeFileSync(join(folder, 'sshd_config'), toLines(settings));
  const server = await onFreePort((port) =>
    startServer('sshd', ['-D', '-e', '-p', port, '-f', join(folder, 'sshd_config')], /Server listening/),
  );
  writeFileSync(knownHosts, `[127.0.0.1]:${server.port} ${readFileSync(join(folder, 'host.pub'))}`);
  writeFileSync(
    config,
    toLines({
      ...{ HostName: '127.0.0.1', Port: server.port, IdentityFile: join(folder, 'user'), IdentitiesOnly: 'yes' },
      ...{ UserKnownHostsFile: knownHosts, GlobalKnownHostsFile: '/dev/null' },
    }),
  );
  return Object.assign(server, { folder, bin, config, knownHosts, target: `${userInfo().username}@box` });
}

export async function startNats(root, config = '', env = {}) {
  const server = await onFreePort((port) => {
    const file = join(root, `nats-${port}.conf`);
    writeFileSync(file, config);
    return startServer('nats-server', ['-c', file, '-a', '127.0.0.1', '-p', port], /Server is ready/, {
      cwd: root,
      env,
    });
  });
  return Object.assign(server, { url: `nats://127.0.0.1:${server.port}` });
}

export async function startCluster(root, size) {
  const nodes = [];
  while (nodes.length < size) {
    const seed = nodes[0] && (await eventually(() => /route connections on (\S+)\n/.exec(nodes[0].log)[1]));
    const routes = seed ? `routes: ["nats://${seed}"]` : '';
    const node = await startNats(root, `cluster { name: test, listen: "127.0.0.1:-1", ${routes} }`);
    nodes.push(node);
  }
  return nodes;
}
