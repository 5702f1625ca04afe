import { system as darwin } from './darwin/system.ts';
import { system as linux } from './linux/system.ts';
import type { System } from './platform.ts';
import { system as windows } from './windows/system.ts';

export const system: System = process.platform === 'linux' ? linux : process.platform === 'win32' ? windows : darwin;
