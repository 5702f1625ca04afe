// The verbs that start coding agents, prompt them and read their conversations.

import { text as readText } from 'node:stream/consumers';
import { printable, printableLines, shellWord } from '../../common/text.ts';
import type { AgentAnswer, StartAgentRequest, TranscriptEntry } from '../../protocol/agents.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { Invocation } from '../invocation.ts';
import { startInWorktree, type WorktreeOptions } from '../worktree-start.ts';

const DEFAULT_START_MS = 120_000;
const DEFAULT_ASK_MS = 600_000;
const PAGE_ENTRIES = 1000;
const EXIT_CODES: Record<AgentAnswer['outcome'], number> = { done: 0, error: 1, blocked: 3, working: 124 };

interface StartOptions extends Pick<StartAgentRequest, 'name' | 'host' | 'cwd' | 'env' | 'prompt'>, WorktreeOptions {
  size?: Grid;
  timeout?: number;
}

function advise({ isJson }: Invocation, advice: string): void {
  if (!isJson) process.stderr.write(`berth: ${printable(advice)}\n`);
}

/** `-` stands for standard input. */
async function promptFrom(given: string): Promise<string> {
  return (given === '-' ? await readText(process.stdin) : given).replace(/\r\n?/g, '\n');
}

export async function start(
  invocation: Invocation,
  kind: string,
  args: string[],
  options: StartOptions,
): Promise<void> {
  const { host, cwd, size: grid, prompt, timeout: timeoutMs = DEFAULT_START_MS, yes, ...given } = options;
  const request = {
    ...given,
    ...invocation.caller(),
    ...(await invocation.place(host, cwd)),
    kind,
    args,
    grid,
    timeoutMs,
    prompt: prompt === undefined ? undefined : await promptFrom(prompt),
  };
  const terminal = await startInWorktree(invocation, options, (how) => invocation.client.startAgent(request, how));
  invocation.report(terminal, terminal.id);
  const { name, status } = terminal;
  const later = prompt === undefined ? '' : ' It has the prompt, or gets it when it is ready.';
  if (status.state === 'blocked' || status.state === 'maybe_blocked')
    advise(
      invocation,
      `${name} waits for you (${status.message ?? status.state}). See: berth approvals, or attach to it.${later}`,
    );
  else if (terminal.harness?.state === 'starting') {
    advise(invocation, `${name} is still starting.${later}`);
    invocation.exitCode = EXIT_CODES.working;
  }
}

function adviceAfter({ outcome, source, approval, terminal }: AgentAnswer, reference: string): string | undefined {
  const again = `berth agent ask ${shellWord(reference)}`;
  if (outcome === 'working') return `It is still working. Wait for its answer with: ${again}`;
  const where = approval ? `berth approve ${approval}` : `berth attach ${terminal}`;
  if (outcome === 'blocked') return `It waits for a person: ${where}. Then wait for its answer with: ${again}`;
  if (outcome === 'done' && source === 'screen')
    return 'This is only what its screen shows, since berth found no answer in a transcript. If you have not yet, run: berth setup';
  return undefined;
}

export async function ask(
  invocation: Invocation,
  reference: string,
  text: string | undefined,
  { timeout: timeoutMs = DEFAULT_ASK_MS }: { timeout?: number },
): Promise<void> {
  const { client } = invocation;
  const answer = await (text === undefined
    ? client.agentAnswer(reference, { timeoutMs })
    : client.askAgent(reference, { text: await promptFrom(text), timeoutMs }));
  invocation.report(answer, answer.outcome === 'working' ? '' : printableLines(answer.message));
  const advice = adviceAfter(answer, reference);
  if (advice) advise(invocation, advice);
  invocation.exitCode = EXIT_CODES[answer.outcome];
}

/** Every row of an entry is indented, so that no text can pass for a heading. */
function describeEntry({ kind, text, tool }: TranscriptEntry): string {
  const result = tool && (tool.exitCode ? `exited with code ${tool.exitCode}` : tool.state);
  const heading = tool ? `tool ${tool.name} (${result})` : kind;
  const body = tool ? [tool.command ?? text, tool.output].filter(Boolean).join('\n') : text;
  return `${printable(heading)}:\n${printableLines(body.trimEnd()).replace(/^(?=.)/gm, '  ')}`;
}

export async function transcript(
  invocation: Invocation,
  reference: string,
  { limit }: { limit?: number },
): Promise<void> {
  const { client } = invocation;
  const wanted = limit || Number.POSITIVE_INFINITY;
  const whole = await client.transcript(reference, { limit: Math.min(wanted, PAGE_ENTRIES) });
  while (whole.more && whole.entries.length < wanted) {
    const page = { before: whole.entries[0]?.id, limit: Math.min(wanted - whole.entries.length, PAGE_ENTRIES) };
    const { entries, more } = await client.transcript(whole.terminal, page);
    Object.assign(whole, { entries: [...entries, ...whole.entries], more });
  }
  invocation.report(whole, whole.entries.map(describeEntry).join('\n\n'));
}
