// Several installations with separate homes, joined by ssh or a broker. `home` is the gateway.

import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { BERTH, test as base, eventually, Home } from './home.ts';
import { need } from './programs.ts';
import { startNats, startSshd } from './servers.ts';

/** On one machine every viewer would otherwise go direct. */
export const RELAYED = '[hosts]\ndirect = false\n';

export class Fleet {
  homes = [];
  servers = [];

  constructor(gateway, skip) {
    Object.assign(this, { gateway, skip });
  }

  home(config = RELAYED) {
    const home = new Home();
    home.configure(config);
    this.homes.push(home);
    return home;
  }

  async keep(starting) {
    const started = await starting;
    this.servers.push(...[started].flat());
    return started;
  }

  async sshd(host) {
    need('sshd', this.skip);
    host.sshd = await this.keep(startSshd(host.root, host.env, BERTH));
    return host.sshd;
  }

  nats(config, env) {
    need('nats-server', this.skip);
    return this.keep(startNats(this.gateway.root, config, env));
  }

  async bySsh(name = 'box', config = undefined, flags = []) {
    const host = this.home(config);
    const { target, config: file } = await this.sshd(host);
    const added = await this.gateway.berth(['host', 'add', name, target, ...flags, '--', '-F', file]);
    expect(added).toMatchObject({ code: 0, stderr: '' });
    return host;
  }

  /** `urls` are the gateway's and the host's. */
  async byNats(name = 'box', urls = undefined) {
    const host = this.home();
    const [near, far = near] = urls ?? [(await this.nats()).url];
    const { key } = await this.gateway.json(['host', 'join', near, '--gateway']);
    expect(await host.json(['host', 'join', far, '--name', name, '--trust', key])).toMatchObject({ connected: true });
    await this.until(name, 'online');
    return host;
  }

  until(name, state, { client } = this.gateway) {
    return eventually(async () => {
      const host = (await client.hosts()).find((one) => one.name === name);
      expect(host?.state, host?.problem).toBe(state);
      return host;
    });
  }

  /** The gateway's only children that are ssh are its own links. */
  async killSsh() {
    const { pid } = (await this.gateway.client.status()).daemon;
    const [child] = await eventually(() => {
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
      const links = children.filter((one) => readFileSync(`/proc/${one}/comm`, 'utf8') === 'ssh\n');
      expect(links).toHaveLength(1);
      return links;
    });
    process.kill(Number(child), 'SIGKILL');
  }

  async dispose() {
    await Promise.all(this.gateway.agents.splice(0).map((agent) => agent.close()));
    // Or a link might start a host's daemon again.
    for (const { name, transport } of await this.gateway.client.hosts())
      if (transport === 'ssh') await this.gateway.client.removeHost(name);
    await Promise.all(this.servers.map((server) => server.stop()));
    await Promise.all(this.homes.map((home) => home.dispose()));
  }
}

/** A host's terminal, as the gateway calls it. */
export const on = (host, terminal) => ({ ...terminal, id: `${host}/${terminal.id}` });

export const FLEET = {
  fleet: async ({ home, skip }, use) => {
    const fleet = new Fleet(home, skip);
    await use(fleet);
    await fleet.dispose();
  },
};

export const test = base.extend(FLEET);
