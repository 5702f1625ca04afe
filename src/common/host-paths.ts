// Rules for a path that may be another host's. They go by the path's own form, and never by the system that they run on.
// For a path that is sure to be this machine's, use node:path.

/** A drive, or a server and its share. Devices, such as `\\.\pipe`, have the form of a share. */
const WINDOWS_ROOT = /^([A-Za-z]:(?=[\\/])|\\\\[^\\/]*[\\/]?[^\\/]*)/;

export function isWindowsPath(path: string): boolean {
  return WINDOWS_ROOT.test(path);
}

/** On any host. */
export function isAbsolutePath(path: string): boolean {
  return path.startsWith('/') || isWindowsPath(path);
}

/** `\\server\share` in lower case, if the path is on one. */
export function shareOf(path: string): string | undefined {
  return path.startsWith('\\\\') ? WINDOWS_ROOT.exec(path)?.[0].replace('/', '\\').toLowerCase() : undefined;
}

/** Case does not count in a Windows root. Below that it may, and real paths have it right. */
function comparable(path: string): string {
  const lowerCase = (root: string): string => root.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  return isWindowsPath(path) ? path.replace(WINDOWS_ROOT, lowerCase).replaceAll('\\', '/') : path;
}

/** The way from `root` down to `path`, with slashes. It is empty for `root` itself, and undefined for a path outside. */
export function pathBelow(path: string, root: string): string | undefined {
  if (isWindowsPath(path) !== isWindowsPath(root)) return undefined;
  const [inner, outer] = [comparable(path), comparable(root).replace(/\/?$/, '/')];
  return `${inner}/`.startsWith(outer) ? inner.slice(outer.length) : undefined;
}

/** It follows neither links nor `..`, so a fence must give it real paths. */
export function isWithin(path: string, root: string): boolean {
  return pathBelow(path, root) !== undefined;
}

/** `below` has slashes. */
export function joinPath(root: string, below: string): string {
  if (below === '') return root;
  if (!isWindowsPath(root)) return root.replace(/\/?$/, '/') + below;
  return `${root.replace(/[\\/]$/, '')}/${below}`.replaceAll('/', '\\');
}

/** Moves a path from under `from` to under `to`. Returns undefined if the path is not under `from`. */
export function rebased(path: string, from: string, to: string): string | undefined {
  const below = pathBelow(path, from);
  return below === undefined ? undefined : joinPath(to, below);
}

/** The last part. That of a root is the root. */
export function lastPartOf(path: string): string {
  return path.split(isWindowsPath(path) ? /[\\/]/ : '/').findLast(Boolean) ?? path;
}

export function abbreviate(path: string, home: string): string {
  const below = home === '/' && path !== home ? undefined : pathBelow(path, home);
  if (below === undefined) return path;
  return below === '' ? '~' : `~${path.slice(-below.length - 1)}`;
}

export function expandHome(path: string, home: string): string {
  const tilde = isWindowsPath(home) ? /^~([\\/]|$)/ : /^~(\/|$)/;
  return tilde.test(path) ? joinPath(home, path.slice(2)) : path;
}

/** What follows `file://` in the URL of a path on `host`, before it is percent-encoded. */
export function fileUrlBody(host: string, path: string): string {
  if (!isWindowsPath(path)) return host + path;
  const slashed = path.replaceAll('\\', '/');
  return shareOf(path) ? slashed.slice(2) : `${host}/${slashed}`;
}
