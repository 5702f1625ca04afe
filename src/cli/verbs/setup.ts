// The verb that connects coding agents to berth.

import type { AgentDefinition } from '../../agents/definition.ts';
import { printable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import { isOnPath } from '../installation.ts';
import type { Invocation } from '../invocation.ts';
import { confirm } from '../prompts.ts';
import {
  type AgentSteps,
  installedAgents,
  isChange,
  isFailure,
  knownAgents,
  NOT_ON_PATH,
  stepsFor,
} from '../setup/agents.ts';
import { fromHome } from '../summaries.ts';

const KINDS = knownAgents()
  .map(({ kind }) => kind)
  .join(', ');

function agentNamed(word: string): AgentDefinition {
  const agent = knownAgents().find(({ kind }) => kind === word);
  if (agent) return agent;
  throw new BerthError('invalid_request', `berth cannot set up "${word}". It knows ${KINDS}.`);
}

function describe({ name, steps }: AgentSteps, remove: boolean): string[] {
  const shown = steps.filter(({ action }) => action !== 'none');
  if (shown.length === 0) return remove ? [] : [`${name} is set up.`];
  const lines = shown.flatMap(({ file, action, purpose, detail }, index) => {
    const isFirst = file !== shown[index - 1]?.file;
    const step = action === 'fail' ? `left alone: ${detail}` : `${action} ${purpose}: ${detail}`;
    return isFirst ? [`  ${fromHome(file)}`, `    ${step}`] : action === 'fail' ? [] : [`    ${step}`];
  });
  return [name, ...lines].map(printable);
}

export async function setup(
  invocation: Invocation,
  kinds: string[],
  { yes = false, remove = false }: { yes?: boolean; remove?: boolean },
): Promise<void> {
  const { isJson, isInteractive } = invocation;
  // An agent that has been uninstalled may have left its files.
  const agents = kinds.length > 0 ? [...new Set(kinds)].map(agentNamed) : remove ? knownAgents() : installedAgents();
  if (agents.length === 0)
    throw new BerthError(
      'invalid_request',
      `No coding agent is on your PATH. Name one of ${KINDS} to set it up anyway.`,
    );
  const plan = await stepsFor(agents, remove, false);
  const lines = plan.flatMap((agent) => describe(agent, remove));
  if (!isJson && lines.length > 0) process.stdout.write(`${lines.join('\n')}\n\n`);
  const warning = remove || isOnPath('berth') ? null : NOT_ON_PATH;
  if (warning) process.stderr.write(`berth: warning: ${warning}\n`);

  const isNeeded = plan.some(({ steps }) => steps.some(isChange));
  const canAsk = isInteractive && !isJson;
  const changed = isNeeded && (yes || (canAsk && (await confirm('Make these changes?'))));
  // The files are read again, since a running agent may have written to them meanwhile.
  const result = changed ? await stepsFor(agents, remove, true) : plan;
  const failures = result.flatMap(({ steps }) => steps.filter(isFailure));
  const outcome = changed
    ? 'Done. An agent that is running sees this when it next starts.'
    : isNeeded
      ? `Nothing was changed.${canAsk ? '' : ' To make these changes, run this in a terminal or give --yes.'}`
      : 'There is nothing to change.';
  invocation.report({ changed, agents: result, warning }, outcome);
  for (const line of new Set(failures.map(({ file, detail }) => `${fromHome(file)} was left alone: ${detail}`)))
    process.stderr.write(`berth: ${printable(line)}\n`);
  if (failures.length > 0 || (isNeeded && !changed)) invocation.exitCode = 1;
}
