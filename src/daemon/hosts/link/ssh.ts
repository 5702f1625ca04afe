// A transport through the user's own ssh, to `berth stdio` on the host.

import { execFile, spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { shellWord } from '../../../common/text.ts';
import { codeOf } from '../../../protocol/errors.ts';
import { EXIT_DAEMON_STOPPED, LINK_GREETING, LINK_VERSION } from '../../../protocol/version.ts';
import { accountEnvironment, type Environment } from '../../base/environment.ts';
import { startStepTimeout } from '../step-timeout.ts';
import type { CloseReason, Transport, TransportListener } from './link.ts';
import type { SshRoute } from './ssh-errors.ts';
import { explainMissing, explainSsh, FIND_BERTH, incompatible } from './ssh-errors.ts';

const CONNECT_MS = 30_000;
const MAX_PREAMBLE = 65_536;
const KEPT_ERROR_LENGTH = 4096;
/** A ProxyCommand may keep standard error open after ssh has exited. */
const STDERR_GRACE_MS = 500;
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

  constructor(
    private readonly route: SshRoute,
    private readonly callerEnv: Environment = {},
  ) {}

  connect(listener: TransportListener): Transport {
    const line = `${this.route.command} stdio${this.mayStart ? '' : ' --no-start'}`;
    const child = spawn('ssh', this.argumentsFor(line), { env: this.environment(), cwd: '/', detached: true });
    let preamble: string | undefined = '';
    let errors = '';
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text) => {
      errors = (errors + text).slice(-KEPT_ERROR_LENGTH);
    });
    child.stdout.on('data', (bytes: Buffer) => {
      if (preamble === undefined) return listener.receive(bytes);
      preamble = preamble.slice(-MAX_PREAMBLE) + bytes.toString('latin1');
      const greeting = GREETING.exec(preamble);
      if (!greeting) return;
      if (Number(greeting[1]) !== LINK_VERSION) return listener.close(incompatible(this.route));
      const rest = Buffer.from(preamble.slice(greeting.index + greeting[0].length), 'latin1');
      preamble = undefined;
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
      void stderrClosed.then(async () => listener.close(await this.explain(code, errors, preamble === undefined)));
    });
    return {
      connectMs: CONNECT_MS,
      send: (bytes) => void child.stdin.write(bytes),
      close() {
        child.kill('SIGKILL');
        for (const stream of child.stdio) stream?.destroy();
      },
    };
  }

  private async explain(code: number | null, errors: string, wasConnected: boolean): Promise<CloseReason> {
    if (code !== 127 || wasConnected) return explainSsh(this.route, code, errors, wasConnected);
    const options = { env: this.environment(), cwd: '/', timeout: CONNECT_MS / 2 };
    const found = await new Promise<string>((resolve) =>
      execFile('ssh', this.argumentsFor(FIND_BERTH), options, (_, output) => resolve(output)).stdin?.end(),
    );
    return explainMissing(this.route, found);
  }

  /** The login shell there may be fish or csh. */
  private argumentsFor(line: string): string[] {
    const { sshArguments, target } = this.route;
    return [...sshArguments, ...OPTIONS, '--', target, `sh -c ${shellWord(line)}`];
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
    return { ...accountEnvironment(), ...env, SSH_AUTH_SOCK: [env.SSH_AUTH_SOCK, Ssh.latestAgent].find(isLiveSocket) };
  }
}
