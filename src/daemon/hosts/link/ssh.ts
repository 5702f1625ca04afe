// A transport through the user's own ssh, to `berth stdio` on the host.

import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { shellWord } from '../../../common/text.ts';
import { platform } from '../../../platform/index.ts';
import { system } from '../../../platform/system.ts';
import { codeOf } from '../../../protocol/errors.ts';
import { EXIT_DAEMON_STOPPED, LINK_GREETING, LINK_VERSION } from '../../../protocol/version.ts';
import type { Environment } from '../../base/environment.ts';
import { startStepTimeout } from '../step-timeout.ts';
import type { CloseReason, Transport, TransportListener } from './link.ts';
import type { SshRoute } from './ssh-errors.ts';
import { explainMissing, explainSsh, FIND_BERTH, incompatible } from './ssh-errors.ts';

const CONNECT_MS = 30_000;
const MAX_PREAMBLE = 65_536;
const KEPT_ERROR_LENGTH = 4096;
/** A ProxyCommand may keep standard error open after ssh has exited. */
const STDERR_GRACE_MS = 500;
/** How cmd and PowerShell name a program that they cannot find, in any language. */
const NO_SH = /['"]sh['"]/;
const GREETING = new RegExp(`\\n${LINK_GREETING}(\\d+)\\n`);

/** These come after the user's own arguments, so the user's take precedence. */
const OPTIONS = [
  ...['BatchMode=yes', 'ConnectTimeout=15', 'ServerAliveInterval=15', 'RequestTTY=no', 'RemoteCommand=none'],
  // The connection forwards nothing. Nor is it a master, since closing one would end the user's own sessions.
  ...['ClearAllForwardings=yes', 'ForwardAgent=no', 'ForwardX11=no', 'ControlMaster=no'],
].flatMap((option) => ['-o', option]);

export class Ssh {
  /** The SSH agent of the owner's latest call. It is used once the login that added a host has ended. */
  static latestAgent: string | undefined;
  /** A daemon that was told to stop stays stopped. */
  private mayStart = true;
  private hasSh = true;

  constructor(
    private readonly route: SshRoute,
    private readonly callerEnv: Environment = {},
  ) {}

  connect(listener: TransportListener): Transport {
    const line = `${this.route.command} stdio${this.mayStart ? '' : ' --no-start'}`;
    const child = this.run(line);
    let preamble: string | undefined = '';
    let errors = '';
    const sentEarly: Uint8Array[] = [];
    let isClosed = false;
    let retry: Transport | undefined;
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (more) => {
      errors = (errors + more).slice(-KEPT_ERROR_LENGTH);
    });
    child.stdout.on('data', (bytes: Buffer) => {
      if (preamble === undefined) return listener.receive(bytes);
      preamble = preamble.slice(-MAX_PREAMBLE) + bytes.toString('latin1');
      const greeting = GREETING.exec(preamble);
      if (!greeting) return;
      if (Number(greeting[1]) !== LINK_VERSION) return listener.close(incompatible(this.route));
      const rest = Buffer.from(preamble.slice(greeting.index + greeting[0].length), 'latin1');
      preamble = undefined;
      sentEarly.length = 0;
      this.mayStart = true;
      if (rest.length > 0) listener.receive(rest);
    });
    child.once('error', (error) => {
      const cause = codeOf(error) === 'ENOENT' ? 'There is no ssh on the PATH. Install OpenSSH.' : error.message;
      listener.close({ message: cause, isPermanent: true });
    });
    child.once('exit', (code) => {
      if (code === EXIT_DAEMON_STOPPED) this.mayStart = false;
      if (child.killed) return;
      const stderrClosed = new Promise<void>((resolve) => {
        if (child.stderr.closed) return resolve();
        child.stderr.once('close', resolve);
        startStepTimeout(STDERR_GRACE_MS, resolve);
      });
      void stderrClosed.then(async () => {
        const wasConnected = preamble === undefined;
        if (wasConnected || isClosed || !this.hasSh || !NO_SH.test(errors))
          return listener.close(await this.explain(code, errors, wasConnected));
        this.hasSh = false;
        retry = this.connect(listener);
        for (const bytes of sentEarly.splice(0)) retry.send(bytes);
      });
    });
    return {
      connectMs: CONNECT_MS,
      send(bytes) {
        if (retry) return retry.send(bytes);
        if (preamble !== undefined) sentEarly.push(bytes);
        child.stdin.write(bytes);
      },
      close() {
        isClosed = true;
        retry?.close();
        child.kill('SIGKILL');
        for (const stream of child.stdio) stream?.destroy();
      },
    };
  }

  private async explain(code: number | null, errors: string, wasConnected: boolean): Promise<CloseReason> {
    if (code !== 127 || wasConnected) return explainSsh(this.route, code, errors, wasConnected);
    const child = this.run(FIND_BERTH).on('error', () => {});
    const timer = setTimeout(() => child.kill(), CONNECT_MS / 2);
    child.stdin.on('error', () => {}).end();
    child.stderr.resume();
    const found = await text(child.stdout).catch(() => '');
    clearTimeout(timer);
    return explainMissing(this.route, found);
  }

  /** The login shell there may be fish or csh. A Windows host has no sh, and gets the line as it is. */
  private run(line: string): ChildProcessWithoutNullStreams {
    const { sshArguments, target } = this.route;
    const command = ['ssh', ...sshArguments, ...OPTIONS, '--', target, this.hasSh ? `sh -c ${shellWord(line)}` : line];
    return platform.spawnChild(command, this.environment());
  }

  private environment(): Record<string, string | undefined> {
    const env = { ...this.route.env, ...this.callerEnv };
    const isLiveSocket = (path: string | undefined): boolean => {
      try {
        return statSync(path ?? '').isSocket();
      } catch {
        return false;
      }
    };
    return {
      ...system.accountVariables(),
      ...env,
      SSH_AUTH_SOCK: [env.SSH_AUTH_SOCK, Ssh.latestAgent].find(isLiveSocket),
    };
  }
}
