// The verbs that manage berth itself.

import { isOwnBuild, replaceIfStale, restartDaemon } from '../../client/daemon-replacement.ts';
import { DAEMON_FILE, LocalTransport } from '../../client/local.ts';
import { plural, printable } from '../../common/text.ts';
import { loadBundle } from '../../platform/code-cache.ts';
import { system } from '../../platform/system.ts';
import type { Capabilities } from '../../protocol/capabilities.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import { findings } from '../../protocol/findings.ts';
import type { Check, DaemonStatus } from '../../protocol/schemas.ts';
import { VERSION } from '../../protocol/version.ts';
import type { Invocation } from '../invocation.ts';
import { confirm } from '../prompts.ts';
import { setupChecks } from '../setup/agents.ts';
import { stopDaemon, untilGone } from '../stopping.ts';
import { facts } from '../table.ts';

const DOCTOR_MS = 15_000;

const LACKS: Record<keyof Capabilities, string> = {
  ttyModes: 'tty modes, so it cannot tell a password prompt',
  signals: 'signals other than INT, HUP, TERM and KILL',
  handOver: 'hand-over, so terminals end with their keeper',
  pipes: 'exec --no-tty, so every command runs on a terminal',
};

function describeStatus(status: DaemonStatus): string {
  const { version, build, url, socket, listening, daemon, keepers, capabilities } = status;
  const lacking = Object.entries(LACKS).filter(([name]) => capabilities?.[name as keyof Capabilities] === false);
  const described = keepers.map(({ pid, version, terminals, reachable }): [string, string] => [
    'keeper',
    `pid ${pid}, version ${version}, ${plural(terminals, 'running terminal')}${reachable ? '' : ', not answering'}`,
  ]);
  return facts([
    ['version', version],
    ['build', build ? `${build.file}, on ${build.node}` : null],
    ['daemon', `pid ${daemon.pid}, since ${daemon.startedAt}`],
    ['socket', socket],
    ['listening', listening],
    ['url', url],
    ...described,
    ...lacking.map(([, text]): [string, string] => ['lacks', text]),
  ]);
}

export async function status(invocation: Invocation): Promise<void> {
  const current = await invocation.client.status();
  invocation.report(current, describeStatus(current));
}

async function restart({ client, local }: Invocation): Promise<void> {
  const wasRunning = await local.isListening();
  const current = await client.status();
  if (wasRunning || !isOwnBuild(current)) await restartDaemon(local, current);
}

function runDaemonHere(): Promise<void> {
  const { main } = loadBundle<{ main(entryFile: string): Promise<void> }>(`${import.meta.dirname}/daemon-main.cjs`);
  return main(DAEMON_FILE);
}

export async function daemon(invocation: Invocation, action: 'start' | 'stop' | 'restart' | 'run'): Promise<void> {
  const { transport } = invocation;
  if (action === 'run') return runDaemonHere();
  if (action === 'start' && transport instanceof LocalTransport) await replaceIfStale(transport, false);
  if (action === 'restart') await restart(invocation);
  if (action !== 'stop') return status(invocation);
  const stopped = await stopDaemon(invocation);
  invocation.report(
    { stopped },
    stopped ? 'The daemon has stopped. Terminals go on running.' : 'The daemon was not running.',
  );
}

export async function shutdown(invocation: Invocation, { force }: { force?: boolean }): Promise<void> {
  const { client } = invocation;
  const running = (await client.status()).keepers.reduce((sum, keeper) => sum + keeper.terminals, 0);
  const terminals = plural(running, 'running terminal');
  if (running > 0 && !force && invocation.isInteractive && !(await confirm(`End ${terminals}?`))) {
    throw new BerthError('cancelled', 'Nothing was ended.');
  }
  const before = await client.shutdown({ force });
  await untilGone([before.daemon.pid, ...before.keepers.map(({ pid }) => pid)]);
  const { missingRows } = before;
  const missing = missingRows.map(({ startedAt, terminal, command }) =>
    printable(`Missing from the journal: ${startedAt} ${terminal} ${command}`),
  );
  const advice = running > 0 ? ['Bring them back with: berth restore'] : [];
  invocation.report(
    { ended: running, missingRows },
    [`Ended ${terminals}. berth has stopped.`, ...advice, ...missing].join('\n'),
  );
  if (missing.length > 0) invocation.exitCode = 1;
}

export async function config(
  invocation: Invocation,
  action: 'show' | 'get' | 'path' | 'check',
  key?: string,
): Promise<void> {
  const { config: path } = invocation.local.paths;
  if (action === 'path') return invocation.report({ path }, path);
  const report = await invocation.client.config();
  if (report.problem) throw new BerthError('invalid_config', report.problem);
  if (action === 'check' && report.warning) throw new BerthError('invalid_config', report.warning);
  if (action === 'check') return invocation.report(report, printable(`No mistakes in ${report.path}`));
  const { stringify } = await import('smol-toml');
  if (action === 'show')
    return invocation.report(
      report,
      `# The settings in force. Change them in ${printable(report.path)}\n${stringify(report.settings).trim()}`,
    );
  const pick = (table: unknown, part: string): unknown =>
    Object.entries(table ?? {}).find(([name]) => name === part)?.[1];
  const value = (key ?? '').split('.').reduce(pick, report.settings);
  if (value === undefined)
    throw new BerthError('invalid_request', `There is no setting "${key ?? ''}". See them all with: berth config`);
  invocation.report(value, typeof value === 'object' ? JSON.stringify(value) : `${value}`);
}

export async function push(invocation: Invocation): Promise<void> {
  const results = await invocation.client.testPush();
  if (results.length === 0)
    throw new BerthError(
      'not_found',
      "No device gets notifications. Turn them on in the web app's Settings, or set notify.ntfy in the settings.",
    );
  invocation.report(results, results.map(({ name, problem }) => `${printable(name)}: ${problem ?? 'sent'}`).join('\n'));
  if (results.some(({ problem }) => problem)) invocation.exitCode = 1;
}

function checkBuild(build: DaemonStatus['build']): Check {
  const files = build ? `${build.file} on ${build.node}` : 'its build';
  if (build?.intact) return { name: 'build', result: 'ok', detail: files };
  const detail = `the daemon was started from ${files}, which has changed or gone. Run: berth daemon restart`;
  return { name: 'build', result: 'fail', detail };
}

async function daemonChecks({ client, local }: Invocation): Promise<Check[]> {
  try {
    const signal = AbortSignal.timeout(DOCTOR_MS);
    const { version, build, daemon } = await client.status({ signal });
    const own: Check =
      version === VERSION
        ? { name: 'daemon', result: 'ok', detail: `pid ${daemon.pid}, version ${version}` }
        : {
            name: 'daemon',
            result: 'warn',
            detail: `it is version ${version}, this command ${VERSION}. Run: berth daemon restart`,
          };
    return [own, checkBuild(build), ...(await client.doctor({ signal }))];
  } catch (error) {
    const detail =
      codeOf(error) === 'cancelled'
        ? `it does not answer at ${local.paths.socket}. End the berth-daemon process`
        : messageOf(error);
    return [{ name: 'daemon', result: 'fail', detail }];
  }
}

async function ownServiceChecks({ transport }: Invocation): Promise<Check[]> {
  const { serviceChecks } = await import('../own-service.ts');
  return transport instanceof LocalTransport ? serviceChecks(transport.paths) : [];
}

function reportChecks(invocation: Invocation, value: unknown, checks: Check[]): void {
  invocation.report(
    value,
    facts(checks.map(({ name, result, detail }) => [`${result.padEnd(4)}  ${name}`, detail.replaceAll('\n', '; ')])),
  );
  invocation.warnUnless(checks.map(({ detail }) => detail).join());
  if (checks.some(({ result }) => result === 'fail')) invocation.exitCode = 1;
}

export async function doctor(invocation: Invocation, { terminal }: { terminal?: string }): Promise<void> {
  if (terminal !== undefined) {
    const diagnosis = await invocation.client.diagnose(terminal);
    return reportChecks(invocation, diagnosis, findings(diagnosis));
  }
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  const isRecent = major > 20 || (major === 20 && minor >= 20);
  const { isTested } = system;
  const checks: Check[] = [
    {
      name: 'node',
      result: isRecent ? 'ok' : 'fail',
      detail: process.version + (isRecent ? '' : ': berth needs 20.20 or later'),
    },
    {
      name: 'platform',
      result: isTested ? 'ok' : 'warn',
      detail: `${system.name} ${process.arch}${isTested ? '' : ': only Linux is tested'}`,
    },
    ...(await daemonChecks(invocation)),
    ...(await ownServiceChecks(invocation)),
    ...(await setupChecks()),
  ];
  reportChecks(invocation, checks, checks);
}
