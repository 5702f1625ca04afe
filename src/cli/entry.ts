#!/usr/bin/env node

// What Node runs as `berth`. It loads the bundle of `main.ts` through the code cache.

import { loadBundle } from '../platform/code-cache.ts';

/** Scripts and hooks run these in loops, and each needs only a small part of the bundle. */
const FREQUENT_VERBS = ['list', 'ls', 'get', 'read', 'write', 'keys', 'wait', 'hook'];

const verb = process.argv.slice(2).find((word) => !word.startsWith('-'));
loadBundle(
  `${import.meta.dirname}/berth-main.cjs`,
  FREQUENT_VERBS.find((name) => name === verb),
);
