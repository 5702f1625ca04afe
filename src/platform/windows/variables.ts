// Environment variables as Windows has them: `Path` and `PATH` are one variable.

import type { Variables } from '../platform.ts';

/** Of names that differ only in case, the last counts. PATH gets the spelling that berth reads. */
export function mergeVariables(...layers: Variables[]): Variables {
  const entries = layers.flatMap(Object.entries<string>);
  const byName = new Map(entries.map(([name, value]) => [name.toUpperCase(), { name, value }]));
  return Object.fromEntries(Array.from(byName, ([upper, { name, value }]) => [upper === 'PATH' ? upper : name, value]));
}

export function variable(env: Variables | NodeJS.ProcessEnv, name: string): string | undefined {
  return Object.entries(env).findLast(([key]) => key.toUpperCase() === name.toUpperCase())?.[1];
}

/** `NAME=value` for each, in the order that Windows asks for. */
export function variableList(env: Variables): string[] {
  return Object.entries(mergeVariables(env))
    .sort(([a], [b]) => (a.toUpperCase() < b.toUpperCase() ? -1 : 1))
    .map((pair) => pair.join('='));
}
