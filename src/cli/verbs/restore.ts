// `berth restore`: shows what a reboot or a shutdown has ended, asks, and brings it back.

import type { Client } from '../../client/client.ts';
import { plural, printable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import { fullName, hostOf, LOCAL_HOST } from '../../protocol/names.ts';
import type { Restored, RestoreRequest } from '../../protocol/restore.ts';
import { describeRestore, remarksOn } from '../../protocol/restore-summary.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import { CSI } from '../../screen/ansi.ts';
import { cut } from '../../screen/widths.ts';
import type { Invocation } from '../invocation.ts';
import { confirm } from '../prompts.ts';
import { restoreNotices } from '../restore-notice.ts';
import { fromHome } from '../summaries.ts';
import { table } from '../table.ts';

interface RestoreFlags extends Pick<RestoreRequest, 'env' | 'dryRun'> {
  host?: string;
  yes?: boolean;
  dismiss?: boolean;
}

const nameOf = ({ terminal: id, name }: Restored): string => fullName({ id, name });

const isBlocked = ({ error }: Restored): boolean => error !== null;

function remarks(results: Restored[]): string[] {
  return results.flatMap((one) => remarksOn(one).map((remark) => printable(`${nameOf(one)}: ${remark}`)));
}

function planText(plan: Restored[]): string {
  const hasProfiles = plan.some(({ profile }) => profile !== plan[0]?.profile);
  const columns = [
    { title: 'NAME', least: 14 },
    ...(hasProfiles ? [{ title: 'PROFILE', least: 8 }] : []),
    { title: 'DIRECTORY', least: 16, keepsEnd: true },
    { title: 'PLAN', least: 30 },
  ];
  const rows = plan.map((one) => [
    nameOf(one),
    ...(hasProfiles ? [one.profile] : []),
    hostOf(one.terminal) === LOCAL_HOST ? fromHome(one.cwd) : one.cwd,
    one.outcome === 'planned' ? describeRestore(one).replaceAll('\n', ' ') : 'skip',
  ]);
  const notes = remarks(plan);
  return [...table(columns, rows), ...(notes.length > 0 ? ['', ...notes] : [])].join('\n');
}

function showProgress(result: Restored, done: number, total: number): void {
  const { stderr } = process;
  const text =
    done < total ? cut(printable(`Restoring ${done} of ${total}: ${nameOf(result)}`), (stderr.columns || 80) - 1) : '';
  if (stderr.isTTY) stderr.write(`\r${CSI}K${text}`);
}

/** Throws unless the user agrees. A script has to say so beforehand. */
async function askTo(verb: string, count: number, { isInteractive, isJson }: Invocation): Promise<void> {
  const what = plural(count, 'terminal');
  if (!isInteractive || isJson)
    throw new BerthError('confirmation_required', `Nothing was changed. Give --yes to ${verb.toLowerCase()} ${what}.`);
  if (!(await confirm(`\n${verb} ${what}?`))) throw new BerthError('cancelled', 'Nothing was changed.');
}

async function dismissAll(
  invocation: Invocation,
  client: Client,
  chosen: TerminalInfo[],
  flags: RestoreFlags,
): Promise<void> {
  const terminals = chosen.filter(({ restorable }) => restorable);
  const names = printable(terminals.map(fullName).join(', '));
  if (terminals.length === 0) return invocation.report([], 'There is nothing to dismiss.');
  if (flags.dryRun) return invocation.report(terminals, names);
  if (!flags.yes) {
    if (!invocation.isJson) process.stdout.write(`${names}\n`);
    await askTo('Remove', terminals.length, invocation);
  }
  for (const { id } of terminals) await client.remove(id);
  invocation.report(terminals, `Removed ${plural(terminals.length, 'terminal')}.`);
}

async function choose(client: Client, references: string[], host: string | undefined): Promise<TerminalInfo[]> {
  if (references.length > 0 && host !== undefined)
    throw new BerthError('invalid_request', 'Give terminals, as host/name, or --host. Not both.');
  const named = await Promise.all(references.map((reference) => client.get(reference)));
  if (named.length > 0) return [...new Map(named.map((one) => [one.id, one])).values()];
  if (host !== undefined && !(await client.hosts()).some(({ name }) => name === host))
    throw new BerthError('host_not_found', `There is no host "${host}". See which there are with: berth host`);
  return (await client.list()).filter((one) => one.restorable && one.host === (host ?? LOCAL_HOST));
}

export async function restore(invocation: Invocation, references: string[], flags: RestoreFlags): Promise<void> {
  const { env, host, yes, dryRun, dismiss } = flags;
  const client = invocation.inEveryProfile;
  const chosen = await choose(client, references, host);
  if (dismiss) return dismissAll(invocation, client, chosen, flags);
  if (chosen.length === 0)
    return invocation.report([], ['There is nothing to restore.', ...restoreNotices(await client.list())].join('\n'));

  const { callerEnv, umask } = invocation.caller();
  const plan = await client.restoreAll(chosen, { callerEnv, umask, env, dryRun: true });
  if (dryRun) return invocation.report(plan, planText(plan));
  if (!invocation.isJson) process.stdout.write(`${planText(plan)}\n`);
  const planned = chosen.filter((_, index) => plan[index]?.outcome === 'planned');
  if (!yes && planned.length > 0) await askTo('Restore', planned.length, invocation);

  const done = await client.restoreAll(planned, { callerEnv, umask, env }, { onProgress: showProgress });
  const results = plan.map((step) => done.find(({ terminal }) => terminal === step.terminal) ?? step);
  const restored = done.filter(({ outcome }) => outcome === 'restored').length;
  const left = results.filter(isBlocked).length;
  const summary = `Restored ${plural(restored, 'terminal')}.${left > 0 ? ` ${left} could not be restored.` : ''}`;
  invocation.report(results, ['', ...remarks(done.filter(isBlocked)), summary].join('\n'));
  if (left > 0) invocation.exitCode = 1;
}
