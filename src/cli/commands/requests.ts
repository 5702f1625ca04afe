// The verbs that answer agents' requests, with their flags and their help.

import { Argument } from 'commander';
import { count } from '../arguments.ts';
import type { Definer, Verbs } from './definer.ts';

const requestVerbs: Verbs = () => import('../verbs/requests.ts');

export function defineRequestCommands({ verb }: Definer): void {
  verb('approvals', requestVerbs, "list the agents' requests that are waiting for approval", 'berth approvals');
  verb(
    'approve <id>',
    requestVerbs,
    "show an agent's request in full, and ask whether to allow it",
    'berth approve a4kq7mxe',
    "berth approve a4kq7mxe --prefix 'npm run'",
  )
    .option('--always', 'also allow this command from now on, in this workspace')
    .option('--prefix <words>', 'also allow every command that starts with these words from now on, in this workspace')
    .option('--choice <number>', "for a coding agent's own dialog: make this choice", count)
    .option('--text <answer>', "for a coding agent's question: answer in your own words");
  verb(
    'deny <id> [reason...]',
    requestVerbs,
    "deny an agent's request",
    'berth deny a4kq7mxe use the staging database',
  ).option('--reason <text>', 'the reason to give the agent');
  verb(
    'grants',
    requestVerbs,
    'list or revoke grants, which let agents run a command without asking',
    'berth grants',
    'berth grants revoke g8wd3hna',
  )
    .addArgument(new Argument('[action]').choices(['list', 'revoke']).default('list'))
    .argument('[id]', 'with revoke: the id of the grant');
  verb('input-requests', requestVerbs, 'list the prompts that wait for your answer', 'berth input-requests');
  verb(
    'respond <id>',
    requestVerbs,
    'answer a prompt that an agent has asked you about; the agent never sees a secret',
    'berth respond i2vb9rtc',
  ).option('--reject', 'decline to answer');
}
