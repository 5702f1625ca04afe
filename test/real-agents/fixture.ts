// A test with berth, the real agents and the mock model, all in one temporary home.

import { writeFileSync } from 'node:fs';
import { test as base } from '../support/home.ts';
import { prepareHome } from './installation.mjs';
import { startMockModel } from './mock-model.mjs';

export const KINDS = ['claude', 'codex', 'gemini', 'opencode', 'qwen', 'pi'];

export const test = base.extend({
  /** It adds the agents' variables to `home.env`. They trust `project`. */
  agents: async ({ home }, use) => {
    const model = await startMockModel();
    const project = home.path('project');
    Object.assign(home.env, prepareHome(home.work, project, model.url));
    // A login shell's system files reset PATH.
    writeFileSync(home.path('.profile'), `PS1='$ '\nPATH='${home.env.PATH}'\n`);
    await use({ model, project });
    model.close();
  },
});
