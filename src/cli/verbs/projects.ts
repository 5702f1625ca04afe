// `berth up` and `berth down`.

import { printable, shellWord } from '../../common/text.ts';
import type { ProjectResult, ProjectStep } from '../../protocol/projects.ts';
import { textWidth } from '../../screen/widths.ts';
import type { Invocation } from '../invocation.ts';
import { withConfirmedProject } from '../project-confirmation.ts';

const STATE_WIDTH = 'starting'.length;

interface ProjectFlags {
  host?: string;
  cwd?: string;
  yes?: boolean;
}

function printStep({ name, state, message }: ProjectStep, all: ProjectStep[]): void {
  if (state === 'waiting' || state === 'ending') return;
  const padding = ' '.repeat(Math.max(...all.map((one) => textWidth(one.name))) - textWidth(name));
  const line = `${name}${padding}  ${state.padEnd(STATE_WIDTH)}  ${state === 'stopped' ? 'it was not running' : (message ?? '')}`;
  process.stdout.write(`${printable(line.trimEnd())}\n`);
}

function describeFailure({ name, error, lastLines, terminal }: ProjectStep): string[] {
  if (!error) return [];
  const cause = `berth: ${error.message.startsWith(name) ? '' : `${name}: `}${error.message}`;
  if (lastLines.length === 0) return ['', cause];
  return [
    '',
    cause,
    ...lastLines.map((line) => `  | ${line}`),
    `See all of it with: berth read ${terminal} --scrollback`,
  ];
}

function report(invocation: Invocation, result: ProjectResult, ifNone: string): void {
  invocation.report(result, result.terminals.length === 0 ? printable(ifNone) : '');
  if (!result.ok) invocation.exitCode = 1;
  if (invocation.isJson) return;
  const changed = result.terminals.flatMap(({ name, changed }) => (changed ? shellWord(name) : [])).join(' ');
  const advice = changed ? ['', `To apply the change, run berth down ${changed} and then berth up.`] : [];
  for (const line of [...advice, ...result.terminals.flatMap(describeFailure)])
    process.stderr.write(`${printable(line)}\n`);
}

function interrupted(): never {
  process.stderr.write(
    '\nberth: Interrupted. What has started keeps running. Go on with berth up, or end it with berth down.\n',
  );
  process.exit(130);
}

export async function up(invocation: Invocation, names: string[], { host, cwd, yes }: ProjectFlags): Promise<void> {
  const { client, isJson } = invocation;
  const request = { ...invocation.caller(), ...(await invocation.place(host, cwd)), names };
  process.once('SIGINT', interrupted);
  const result = await withConfirmedProject(invocation, yes, () =>
    client.up(request, { onProgress: isJson ? undefined : printStep }),
  );
  report(invocation, result, `The berth.toml in ${result.root} lists no terminals.`);
}

export async function down(invocation: Invocation, names: string[], { host, cwd }: ProjectFlags): Promise<void> {
  const { client, isJson } = invocation;
  const request = { ...(await invocation.place(host, cwd)), names };
  const result = await client.down(request, { onProgress: isJson ? undefined : printStep });
  report(invocation, result, `Nothing has been started in ${result.root}.`);
}
