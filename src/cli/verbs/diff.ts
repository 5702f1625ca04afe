// The verb that shows the changes in a terminal's checkout.

import { plural, printable } from '../../common/text.ts';
import type { Diff } from '../../protocol/diff.ts';
import { DIFF_LIMITS, OMISSIONS } from '../../protocol/diff-limits.ts';
import { codeOf } from '../../protocol/errors.ts';
import { repositoryOf } from '../../protocol/repositories.ts';
import { patchBytes, patchView, statView } from '../diff-view.ts';
import type { Invocation } from '../invocation.ts';
import { choosePager, runPager, wantsPager } from '../pager.ts';
import { windowWidth } from '../table.ts';

const MAX_NAMED_OMISSIONS = 10;

interface DiffOptions {
  stat?: boolean;
  pager: boolean;
}

function describeOmissions({ files, unlisted }: Diff): string[] {
  const lines = files.flatMap(({ path, omitted }) =>
    omitted ? `${printable(path)} is left out, since ${OMISSIONS[omitted]}.` : [],
  );
  const unnamed = lines.splice(MAX_NAMED_OMISSIONS).length;
  if (unnamed > 0) lines.push(`So are ${unnamed} more. See them with --stat.`);
  if (unlisted > 0)
    lines.push(`A diff has ${DIFF_LIMITS.files} files at most, so it lacks ${plural(unlisted, 'more file')}.`);
  return lines;
}

async function show(draw: (hasColor: boolean) => string, mayPage: boolean): Promise<void> {
  const { env, stdout } = process;
  const hasColor = stdout.isTTY && stdout.hasColors();
  if (!stdout.isTTY || !mayPage || !wantsPager(env)) return void stdout.write(draw(hasColor));
  const pager = choosePager(env, 'start');
  await runPager(pager, draw(hasColor && pager.showsColor)).catch((error) => {
    if (error.code !== 'program_not_found') throw error;
    stdout.write(draw(hasColor));
  });
}

/** The terminal of the worktree `feat/cart` is named `cart`, and the branch's name would be taken for a host's. */
async function terminalOnBranch({ client }: Invocation, branch: string, error: unknown): Promise<string> {
  if (!['host_not_found', 'terminal_not_found'].includes(codeOf(error) ?? '')) throw error;
  const terminals = await client.list({ repositoryOf: process.cwd(), fresh: true });
  const found = terminals.find((one) => one.git?.branch === branch && one.git.repository === repositoryOf(one));
  if (!found) throw error;
  return found.id;
}

export async function diff(invocation: Invocation, reference: string, { stat, pager }: DiffOptions): Promise<void> {
  const { client, isJson } = invocation;
  const isRead = stat || (process.stdout.isTTY && !isJson);
  const request = { binary: !isRead, maxPatchBytes: stat ? 0 : undefined };
  const changes = await client
    .diff(reference, request)
    .catch(async (error) => client.diff(await terminalOnBranch(invocation, reference, error), request));
  const { files, base, unlisted } = changes;
  if (isJson) return invocation.report(changes);

  if (files.length === 0) {
    if (process.stdout.isTTY) process.stdout.write(`No changes since ${printable(base.name)}.\n`);
  } else if (stat) await show((hasColor) => statView(files, windowWidth(), hasColor), pager);
  else if (isRead) await show((hasColor) => files.map((file) => patchView(file, hasColor)).join(''), pager);
  else process.stdout.write(Buffer.concat(files.map(patchBytes)));

  for (const line of describeOmissions(changes)) process.stderr.write(`berth: warning: ${line}\n`);
  // A script must not take a part of the work for all of it. git would not have a nested repository's files either.
  const isPartial = unlisted > 0 || files.some(({ omitted }) => omitted && omitted !== 'repository');
  if (isPartial && !isRead) invocation.exitCode = 1;
}
