// The verbs with which a person answers agents.

import { printable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Approval, ApproveRequest } from '../../protocol/requests.ts';
import type { Invocation } from '../invocation.ts';
import { askHidden, askLine, confirm } from '../prompts.ts';
import { alertStyle, approvalLines, IRREVERSIBLE, inputRequestLines, RAW_WARNING } from '../requests.ts';
import { fromHome } from '../summaries.ts';
import { table, windowWidth } from '../table.ts';

const GRANT_COLUMNS = [
  { title: 'ID' },
  { title: 'COVERS' },
  { title: 'WORKSPACE', least: 12, keepsEnd: true },
  { title: 'BY' },
];

function warning(text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? alertStyle(text) : `!! ${text}`;
}

function assertPending({ id, state }: { id: string; state: string }): void {
  if (state !== 'pending') throw new BerthError('already_answered', `${id} is no longer pending: ${state}.`);
}

function show(lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

function waysToAnswer({ id, terminal, dialog }: Approval): string {
  const approval = dialog?.choices.length === 0 ? `berth attach ${terminal}` : `berth approve ${id}`;
  return dialog?.canDeny === false ? approval : `${approval}, or berth deny ${id}`;
}

/** Asks for what the flags leave open. Returns undefined if the person makes no choice. */
async function chooseIn(
  { choices }: NonNullable<Approval['dialog']>,
  request: ApproveRequest,
): Promise<ApproveRequest | undefined> {
  const { always, text } = request;
  const fitting = choices.filter(({ effect, takesText }) =>
    text === undefined ? effect === (always ? 'always' : 'allow') : takesText,
  );
  const given = request.choice ?? (fitting.length === 1 && fitting[0] ? choices.indexOf(fitting[0]) + 1 : undefined);
  const choice = given ?? Number(await askLine(`Your choice (1 to ${choices.length}): `));
  const chosen = choices[choice - 1];
  if (!chosen && given !== undefined)
    throw new BerthError('invalid_request', `There is no choice ${choice}. Give 1 to ${choices.length}.`);
  if (!chosen || (given !== undefined && !(await confirm(printable(`Answer "${text ?? chosen.label}"?`)))))
    return undefined;
  if (!chosen.takesText || text !== undefined) return { ...request, choice };
  const words = await askLine('Your answer: ');
  return words ? { ...request, choice, text: words } : undefined;
}

async function answerDialog(invocation: Invocation, approval: Approval, request: ApproveRequest): Promise<void> {
  const { id, terminal, dialog, irreversible } = approval;
  if (!dialog?.choices.length)
    throw new BerthError('invalid_request', `This can only be answered in its terminal: berth attach ${terminal}`);
  show([...approvalLines(approval, windowWidth()), ...(irreversible ? [warning(IRREVERSIBLE)] : [])]);
  const answer = await chooseIn(dialog, request);
  if (!answer) throw new BerthError('cancelled', `It is still pending. Answer with: ${waysToAnswer(approval)}`);
  invocation.report(await invocation.client.approve(id, answer), 'Answered.');
}

export async function approvals(invocation: Invocation): Promise<void> {
  const pending = await invocation.client.approvals();
  const blocks = pending.map((approval) => {
    const { id, irreversible } = approval;
    const lines = [...(irreversible ? [warning(IRREVERSIBLE)] : []), ...approvalLines(approval, windowWidth())];
    return `${id}  ${lines.join('\n')}\nAnswer with: ${waysToAnswer(approval)}`;
  });
  invocation.report(pending, blocks.join('\n\n') || 'No approvals are pending.');
}

export async function approve(invocation: Invocation, id: string, request: ApproveRequest): Promise<void> {
  invocation.assertInteractive();
  const approval = await invocation.client.approval(id);
  const { irreversible, always } = approval;
  assertPending(approval);
  if (approval.dialog) return answerDialog(invocation, approval, request);
  const isLasting = request.always || request.prefix !== undefined;
  if (isLasting && !always) {
    const cause = irreversible ? 'it is irreversible' : 'it is asked each time, or has parts that must not be stored';
    throw new BerthError(
      'invalid_request',
      `This has no "always", since ${cause}. Approve it once: berth approve ${id}`,
    );
  }
  show([...approvalLines(approval, windowWidth()), ...(irreversible ? [warning(IRREVERSIBLE)] : [])]);
  const extent =
    request.prefix === undefined ? (isLasting ? 'always' : 'once') : `always, with all that starts "${request.prefix}"`;
  if (!(await confirm(printable(`Approve ${extent}?`))))
    throw new BerthError('cancelled', `It is still pending. Refuse it with: berth deny ${id}`);
  invocation.report(await invocation.client.approve(id, request), 'Approved.');
}

export async function deny(
  invocation: Invocation,
  id: string,
  words: string[],
  { reason = words.join(' ') }: { reason?: string },
): Promise<void> {
  invocation.report(await invocation.client.deny(id, reason), 'Denied.');
}

export async function grants(invocation: Invocation, action: 'list' | 'revoke', id?: string): Promise<void> {
  if (action === 'revoke') {
    if (!id) throw new BerthError('invalid_request', 'Give the id of a grant. See: berth grants');
    const revoked = await invocation.client.revokeGrant(id);
    return invocation.report(revoked, printable(`Revoked: ${revoked.covers}`));
  }
  const all = await invocation.client.grants();
  const rows = all.map((grant) => [grant.id, grant.covers, fromHome(grant.workspace), grant.grantedBy.name]);
  invocation.report(all, all.length > 0 ? table(GRANT_COLUMNS, rows).join('\n') : 'There are no grants.');
}

async function inputRequests(invocation: Invocation): Promise<void> {
  const pending = await invocation.client.inputRequests();
  const blocks = pending.map(
    (request) =>
      `${request.id}  ${inputRequestLines(request, windowWidth()).join('\n')}\nAnswer with: berth respond ${request.id}`,
  );
  invocation.report(pending, blocks.join('\n\n') || 'No input requests are pending.');
}

export { inputRequests as 'input-requests' };

export async function respond(invocation: Invocation, id: string, { reject }: { reject?: boolean }): Promise<void> {
  const { client } = invocation;
  if (reject) return invocation.report(await client.reject(id), 'Rejected.');
  invocation.assertInteractive();
  const request = await client.inputRequest(id);
  assertPending(request);
  const acceptRaw = request.raw && request.secret;
  show([...inputRequestLines(request, windowWidth()), ...(acceptRaw ? [warning(RAW_WARNING)] : [])]);
  const ask = (): Promise<string | undefined> =>
    request.secret ? askHidden('Secret (hidden): ') : askLine('Answer: ');
  const value = !acceptRaw || (await confirm('Answer all the same?')) ? await ask() : undefined;
  if (value === undefined)
    throw new BerthError('cancelled', `Nothing was sent. Decline it with: berth respond ${id} --reject`);
  invocation.report(await client.respond(id, { value, acceptRaw }), 'Sent.');
}
