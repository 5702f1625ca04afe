// Moves this process from its login's Mach bootstrap namespace to the user's own. A login's ends at logout, and what is
// left in it can no longer reach the services that look up hosts and users.

import koffi from 'koffi';
import { addressOf, systemCall } from '../posix/libc.ts';
import { CONSTANTS } from './abi.ts';

// The first two are declared in launchd's bootstrap_priv.h.
const getRoot = systemCall('int bootstrap_get_root(uint32_t port, void *root)');
const lookUpPerUser = systemCall(
  'int bootstrap_look_up_per_user(uint32_t port, void *name, uint32_t uid, void *found)',
);
const setSpecialPort = systemCall('int task_set_special_port(uint32_t task, int which, uint32_t port)');

function check(call: string, result: number): void {
  if (result !== 0) throw new Error(`${call} returned ${result}`);
}

/** The right to the old port is kept, since libraries that are already loaded may still hold its name. */
export function leaveLoginNamespace(): void {
  try {
    const variable = addressOf('bootstrap_port');
    const task = koffi.decode(addressOf('mach_task_self_'), 'uint32_t');
    const [root, own] = [new Uint32Array(1), new Uint32Array(1)];
    check('bootstrap_get_root', getRoot(koffi.decode(variable, 'uint32_t'), root));
    check('bootstrap_look_up_per_user', lookUpPerUser(root[0], null, process.getuid?.(), own));
    // Children inherit the task's port. This process's own libraries read the variable.
    check('task_set_special_port', setSpecialPort(task, CONSTANTS.TASK_BOOTSTRAP_PORT, own[0]));
    koffi.encode(variable, 'uint32_t', own[0]);
  } catch (error) {
    // A sandbox may refuse, and all still works until the logout.
    console.error(`Looking up hosts and users may fail after a logout: ${error}`);
  }
}
