import './windows/preload.ts';
import { darwin } from './darwin/index.ts';
import { linux } from './linux/index.ts';
import type { Platform } from './platform.ts';
import { windows } from './windows/index.ts';

export const platform: Platform =
  process.platform === 'linux' ? linux : process.platform === 'win32' ? windows : darwin;
