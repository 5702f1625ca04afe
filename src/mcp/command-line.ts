// Turns the line that an agent gives for a new terminal into a program and its arguments.

import type { Client } from '../client/client.ts';
import { isWindowsPath, isWithin } from '../common/host-paths.ts';
import { LOCAL_HOST } from '../protocol/names.ts';

/** These need no shell, so the program runs directly in the terminal. */
const PLAIN_WORDS = /^[\w@%+:,./-]+( +[\w@%+=:,./-]+)*$/;

/** The terminal may open on another host, whose system shows in the form of the workspace's directory there. */
export async function toArgv(
  command: string | string[],
  client: Pick<Client, 'workspaces'>,
  cwd: string,
  host: string | undefined,
): Promise<string[]> {
  if (Array.isArray(command)) return command;
  if (PLAIN_WORDS.test(command)) return command.split(/ +/);
  const holdsCwd = (root: string | undefined): boolean => root !== undefined && isWithin(cwd, root);
  const placement = (await client.workspaces()).find(({ directories }) => holdsCwd(directories[LOCAL_HOST]));
  const directory = placement?.directories[host ?? placement.host] ?? cwd;
  return [isWindowsPath(directory) ? 'cmd.exe' : 'sh', '-c', command];
}
