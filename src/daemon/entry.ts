// What Node runs as `daemon.js`. It loads the bundle of `main.ts` through the code cache.

import { loadBundle } from '../platform/code-cache.ts';
import type * as Main from './main.ts';

const { main } = loadBundle<typeof Main>(`${import.meta.dirname}/daemon-main.cjs`);
void main(import.meta.filename);
