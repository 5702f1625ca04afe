// How a thing on another host is named: `host/` before its id or its name.

export const LOCAL_HOST = 'local';

export function hostOf(reference: string): string {
  return reference.includes('/') ? reference.slice(0, reference.indexOf('/')) : LOCAL_HOST;
}

/** As its own host knows it. */
export function withoutHost(reference: string): string {
  return reference.slice(reference.indexOf('/') + 1);
}

export function onHost(host: string, reference: string): string {
  return host === LOCAL_HOST ? reference : `${host}/${reference}`;
}

/** What to call a terminal, so that it can be typed. */
export function fullName({ id, name }: { id: string; name: string }): string {
  return onHost(hostOf(id), name);
}

/** The same place under another directory. Undefined if the path is not under `from`. */
export function rebased(path: string, from: string, to: string): string | undefined {
  const inside = (directory: string): string => directory.replace(/\/?$/, '/');
  if (path === from) return to;
  return path.startsWith(inside(from)) ? inside(to) + path.slice(inside(from).length) : undefined;
}
