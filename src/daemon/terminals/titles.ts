// The title that people are shown. Pure.

import { isWindowsPath } from '../../common/host-paths.ts';

/** A Windows console starts with its program's path as the title. "Administrator:" may come first, in any language. */
const CONSOLE_TITLE = /^(?:[^:\\]+: +)?[A-Za-z]:\\[^"*:<>?|]*?\.exe(?: +- (.*))?$/i;

/** cmd adds the command that it runs to that path, and this part is kept. */
export function shownTitle(title: string, workspace: string): string {
  return isWindowsPath(workspace) ? title.replace(CONSOLE_TITLE, '$1') : title;
}
