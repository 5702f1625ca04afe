// Approvals and input requests in words, as a person decides on them.

import { printable } from '../common/text.ts';
import { describeAsk, describeAsker } from '../protocol/actors.ts';
import { fullName, hostOf, LOCAL_HOST } from '../protocol/names.ts';
import type { Approval, InputRequest } from '../protocol/requests.ts';
import { CSI } from '../screen/ansi.ts';
import { facts, wrap } from './table.ts';

export const IRREVERSIBLE = 'IRREVERSIBLE: this cannot be undone';
export const RAW_WARNING =
  'The terminal is in raw mode, so berth cannot tell that this is a prompt for a secret. It could be shown, or run.';

export function alertStyle(line: string): string {
  return `${CSI}1;37;41m ${line} ${CSI}0m`;
}

/** Every row starts with a bar, so that no part of the text can be mistaken for berth's own words. */
function quoted(text: string, width: number): string[] {
  return text.split('\n').flatMap((line) => wrap(printable(line), width - 4).map((row) => `  │ ${row}`));
}

export function headline(request: Approval | InputRequest): string {
  const where = 'prompt' in request ? ` in ${fullName(request)}` : '';
  return printable(`${describeAsker(request)} ${describeAsk(request)}${where}`);
}

function dialogLines(
  approval: Approval,
  { question, detail, choices }: NonNullable<Approval['dialog']>,
  width: number,
): string[] {
  const { command, cwd, irreversible, reason } = approval;
  const text = command ? [command, detail] : [question, detail];
  return [
    `${headline(approval)}:`,
    ...quoted(text.filter(Boolean).join('\n\n'), width),
    ...facts([
      ['directory', cwd],
      ['irreversible', irreversible && reason],
    ]).split('\n'),
    ...choices.flatMap(({ label }, index) =>
      wrap(printable(label), width - 6).map((row, line) => `  ${line === 0 ? `${index + 1}.` : '  '} ${row}`),
    ),
  ];
}

export function approvalLines(approval: Approval, width: number): string[] {
  if (approval.dialog) return dialogLines(approval, approval.dialog, width);
  const { id, command, cwd, terminal, name, env, reason, scope, always } = approval;
  const details = facts([
    ['host', hostOf(id) !== LOCAL_HOST && hostOf(id)],
    ['directory', cwd],
    ['terminal', terminal ? `${name} (${terminal})` : `a new one${name ? `, ${name}` : ''}`],
    ...Object.entries(env).map(([key, value]): [string, string] => [
      'environment',
      `${key}=${value ?? '(not stored)'}`,
    ]),
    ['asked since', reason],
    ['allows', scope],
    ['always', always ? always.join('; ') : 'is not offered'],
    ['agent', approval.agentAway && 'is not connected, so nothing runs unless it comes back'],
  ]);
  return [`${headline(approval)}:`, ...quoted(command, width), ...details.split('\n')];
}

export function inputRequestLines(request: InputRequest, width: number): string[] {
  const { prompt, program, command, reason } = request;
  const details = facts([
    ['goes to', `${program.name} (${program.pid})`],
    ['started by', command],
    ['their reason', reason],
  ]);
  return [`${headline(request)}. The prompt is:`, ...quoted(prompt ?? '', width), ...details.split('\n')];
}
