// Which coding agent a terminal shows. Pure.

import { basename } from 'node:path';
import type { AgentDefinition } from './definition.ts';

/** On macOS, a framework build of Python runs as `Python`. */
const INTERPRETER = /^(node|nodejs|bun|deno|[Pp]ython[\d.]*|(ba|da|z)?sh)$/;
const SHELL = /^-?((ba|da|k|z|t?c)?sh|fish|nu|pwsh|powershell|cmd)$/i;
const EXTENSION = /\.([cm]?js|ts|py|sh|exe|EXE)$/;
/** On Windows npm makes no link with the program's name, so only the package's folder shows it. */
const PACKAGE = /\\node_modules\\(?:@[^\\]+\\)?(\w+)(?:-code|-cli|-ai|-coding-agent)?\\(?!.*node_modules)/;

export interface Process {
  name: string;
  argv: string[];
}

export interface Clues {
  /** The foreground job, parents first. */
  job: Process[];
  /** The `app` of the first status report. */
  app: string | undefined;
  title: string;
  screen: string;
}

export interface Recognised {
  agent: AgentDefinition;
  by: 'process' | 'report' | 'title' | 'screen';
}

const nameOf = (path: string): string => basename(path).replace(EXTENSION, '');

/** Splits a command line into the program or script that it runs, and the arguments for that. */
export function splitInvocation([file = '', ...rest]: string[]): { program: string; args: string[] } {
  const script = INTERPRETER.test(nameOf(file)) ? rest.findIndex((word) => !word.startsWith('-')) : -1;
  // The word after `-c` or `-e` is code, and no file.
  const isScript = script >= 0 && !/^-\w*[ce]$/.test(rest[script - 1] ?? '');
  return isScript ? { program: rest[script] ?? '', args: rest.slice(script + 1) } : { program: file, args: rest };
}

/** What an agent has left on the screen or in the title says nothing once a shell is back. */
export function isInteractiveShell({ argv: [file = '', ...args] }: Process): boolean {
  return SHELL.test(nameOf(file)) && args.every((word) => /^(-[il]+|--\w+|-[Nn]o([Ll]ogo|[Pp]rofile))$/.test(word));
}

export function agentOfProcess(agents: AgentDefinition[], { name, argv }: Process): AgentDefinition | undefined {
  const { program: path } = splitInvocation(argv);
  const names = [name, nameOf(name), nameOf(path), PACKAGE.exec(path)?.[1]];
  return agents.find(({ programs }) => programs.some((program) => names.includes(program)));
}

/** Each kind of evidence is tried for all agents before the next, since their screens have words in common. */
export function recognise(agents: AgentDefinition[], { job, app, title, screen }: Clues): Recognised | undefined {
  const candidates: [Recognised['by'], () => AgentDefinition | undefined][] = [
    ['process', () => job.map((process) => agentOfProcess(agents, process)).find(Boolean)],
    ['report', () => agents.find((agent) => app !== undefined && agent.app === app)],
    ['title', () => agents.find((agent) => agent.titles?.some((pattern) => pattern.test(title)))],
    ['screen', () => agents.find((agent) => agent.screens?.some((pattern) => pattern.test(screen)))],
  ];
  for (const [by, find] of candidates) {
    const agent = find();
    if (agent) return { agent, by };
  }
  return undefined;
}
