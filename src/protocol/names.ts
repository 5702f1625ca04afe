// What to call a terminal. A thing on another host has `host/` before its id or its name.

export const LOCAL_HOST = 'local';

export function hostOf(reference: string): string {
  return reference.includes('/') ? reference.slice(0, reference.indexOf('/')) : LOCAL_HOST;
}

/** Returns the id or name as its own host knows it. */
export function withoutHost(reference: string): string {
  return reference.slice(reference.indexOf('/') + 1);
}

export function onHost(host: string, reference: string): string {
  return host === LOCAL_HOST ? reference : `${host}/${reference}`;
}

/** Returns the name with its host. Another workspace may have a terminal of that name too. */
export function fullName({ id, name }: { id: string; name: string }): string {
  return onHost(hostOf(id), name);
}

interface NamedTerminal {
  id: string;
  name: string;
  workspace: string;
  profile: string;
}

/** Whether a terminal of another workspace or profile has the same name. */
export function sharesName(terminal: NamedTerminal, all: NamedTerminal[]): boolean {
  const { id, name, workspace, profile } = terminal;
  return all.some(
    (one) =>
      one.name === name && hostOf(one.id) === hostOf(id) && (one.workspace !== workspace || one.profile !== profile),
  );
}

/** For advice: returns the name if that means this terminal from any directory, and otherwise the id. */
export function referenceTo(id: string, all: (NamedTerminal & { state: string; movedTo: string | null })[]): string {
  const terminal = all.find((one) => one.id === id);
  return terminal?.state === 'running' && !terminal.movedTo && !sharesName(terminal, all) ? fullName(terminal) : id;
}
