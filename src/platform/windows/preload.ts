// The code for the other systems imports koffi too. It gets the module that is loaded here first, from a copy.

import { koffi } from './win32.ts';

if (process.platform === 'win32') koffi();
