// The set-up of this account's agents: the steps that it takes, and the doctor's check of it.

import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import type { AgentDefinition } from '../../agents/definition.ts';
import { LocalTransport } from '../../client/local.ts';
import { loadBundle } from '../../platform/code-cache.ts';
import { system } from '../../platform/system.ts';
import type { Check } from '../../protocol/schemas.ts';
import { isOnPath, SKILL_FILE } from '../installation.ts';
import { fromHome } from '../summaries.ts';
import type * as Setup from './bundle.ts';

export interface AgentSteps {
  kind: string;
  name: string;
  steps: Setup.FileStep[];
}

export const NOT_ON_PATH =
  'berth is not on your PATH, so agents cannot start it. Install it with npm install --global, or link it into a folder on your PATH. Then run berth setup again.';

let bundle: typeof Setup | undefined;

/** The agents' definitions are in it too, since they would slow the start of every other verb. */
function loadSetup(): typeof Setup {
  bundle ??= loadBundle<typeof Setup>(`${import.meta.dirname}/setup.cjs`);
  return bundle;
}

export const knownAgents = (): AgentDefinition[] => loadSetup().BUILT_IN_AGENTS;
export const isChange = ({ action }: Setup.FileStep): boolean => ['add', 'update', 'remove'].includes(action);
export const isFailure = ({ action }: Setup.FileStep): boolean => action === 'fail';
export const installedAgents = (): AgentDefinition[] => knownAgents().filter(({ programs }) => programs.some(isOnPath));

export async function stepsFor(agents: AgentDefinition[], remove: boolean, apply: boolean): Promise<AgentSteps[]> {
  if (agents.length === 0) return [];
  const { setUp } = loadSetup();
  const skill = readFileSync(SKILL_FILE, 'utf8');
  const context = {
    home: homedir(),
    env: process.env,
    skill,
    isOnPath: remove || isOnPath('berth'),
    berth: system.commandFor('berth'),
    hookShell: system.hookShell,
  };
  const options = { remove, apply, receiptFile: `${new LocalTransport().paths.shared}/setup.json` };
  const all: AgentSteps[] = [];
  for (const { kind, name, setup } of agents)
    all.push({ kind, name, steps: await setUp(setup?.(context) ?? [], options) });
  return all;
}

function checkOf({ kind, name, steps }: AgentSteps): Check {
  const check = (result: Check['result'], detail: string): Check => ({ name: kind, result, detail });
  const purposes = (some: Setup.FileStep[]): string => [...new Set(some.map(({ purpose }) => purpose))].join(', ');
  const failure = steps.find(isFailure);
  if (failure) return check('warn', `${fromHome(failure.file)}: ${failure.detail}`);
  const missing = purposes(steps.filter(isChange));
  if (missing) return check('warn', `missing or outdated in ${name}: ${missing}. Run: berth setup ${kind}`);
  if (!isOnPath('berth')) return check('warn', NOT_ON_PATH);
  const own = purposes(steps.filter(({ action }) => action === 'keep'));
  return check('ok', `${name} is set up${own && `, with your own ${own}`}`);
}

export async function setupChecks(): Promise<Check[]> {
  return (await stepsFor(installedAgents(), false, false)).map(checkOf);
}
