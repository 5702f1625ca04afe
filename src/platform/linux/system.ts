import { readdirSync } from 'node:fs';
import type { Resources } from '../../protocol/resources.ts';
import { LIMIT_NAMES } from '../../protocol/resources.ts';
import { readUnlessGone } from '../files.ts';
import type { System } from '../platform.ts';
import { pathsOf, posixSystem } from '../posix/system.ts';
import { isOnNetwork, machineDirectory } from './network-home.ts';

/** Reads /proc/PID/limits. The limit on file locks is left out: it holds a launch's marker. */
function parseLimits(text: string): Resources['limits'] {
  const amount = (word = ''): number | null => (Number.isSafeInteger(Number(word)) ? Number(word) : null);
  const rows = Array.from(text.matchAll(/^Max \D+? +(\d+|unlimited) +(\d+|unlimited)/gm));
  const limits: Resources['limits'] = {};
  for (const [index, [, soft, hard]] of rows.entries()) {
    const name = LIMIT_NAMES[index];
    if (name && name !== 'locks') limits[name] = { soft: amount(soft), hard: amount(hard) };
  }
  return limits;
}

/** notify-send reads backslash escapes in a body, and the desktop then reads markup. */
function literalBody(text: string): string {
  return text.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

export const system: System = {
  ...posixSystem,
  isTested: true,
  utf8Locale: 'C.UTF-8',
  bashReadsEnv: () => true,
  browserOpener: ({ WSL_DISTRO_NAME, DISPLAY, WAYLAND_DISPLAY }) =>
    WSL_DISTRO_NAME ? ['wslview'] : DISPLAY || WAYLAND_DISPLAY ? ['xdg-open'] : undefined,
  notifier: ({ DISPLAY, WAYLAND_DISPLAY, DBUS_SESSION_BUS_ADDRESS }, title, body) =>
    DBUS_SESSION_BUS_ADDRESS || WAYLAND_DISPLAY || DISPLAY?.startsWith(':')
      ? ['notify-send', '--app-name=berth', '--', title, literalBody(body)]
      : undefined,
  isOnNetwork,
  pathsOf: (env) => pathsOf(env, machineDirectory),
  limitsOf: (pid) => parseLimits(readUnlessGone(`/proc/${pid}/limits`)),
  descriptorsOf: (pid) => readdirSync(`/proc/${pid}/fd`).map(Number),
};
