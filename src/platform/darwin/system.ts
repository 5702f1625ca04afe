import type { System } from '../platform.ts';
import { posixSystem } from '../posix/system.ts';

const NOTIFY = 'on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run';

export const system: System = {
  ...posixSystem,
  isTested: false,
  // C.UTF-8 exists only from macOS 15.
  utf8Locale: 'en_US.UTF-8',
  // Apple's own is version 3.2.
  bashReadsEnv: (shell) => shell !== '/bin/bash',
  browserOpener: ({ SSH_CONNECTION, DISPLAY }) => (!SSH_CONNECTION ? ['open'] : DISPLAY ? ['xdg-open'] : undefined),
  notifier: ({ SSH_CONNECTION }, title, body) =>
    SSH_CONNECTION ? undefined : ['osascript', '-e', NOTIFY, '--', title, body],
  limitsOf: () => ({}),
  descriptorsOf: () => [],
};
