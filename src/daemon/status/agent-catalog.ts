// The agent definitions in force: the user's own, and the built-in ones.

import type { AgentDefinition } from '../../agents/definition.ts';
import { BUILT_IN_AGENTS } from '../../agents/index.ts';
import type { SettingsFile } from '../base/config/file.ts';
import { withTimeLimit } from '../base/pattern.ts';
import { type UserAgent, withUserAgents } from './user-agents.ts';

export class AgentCatalog {
  private entries: UserAgent[] = [];
  private agents = BUILT_IN_AGENTS;

  constructor(private readonly file: SettingsFile<{ harness: UserAgent[] }>) {}

  get all(): AgentDefinition[] {
    const { harness } = this.file.settings;
    if (harness !== this.entries) [this.entries, this.agents] = [harness, withUserAgents(BUILT_IN_AGENTS, harness)];
    return this.agents;
  }

  /** By its kind or its name. */
  find(word: string | undefined): AgentDefinition | undefined {
    return word === undefined ? undefined : this.all.find(({ kind, name }) => kind === word || name === word);
  }

  /** Runs code that matches the definitions' patterns. Undefined if one of the user's takes too long. */
  match<T>(work: () => T): T | undefined {
    // The guard against a runaway pattern starts a thread, and only the user's own patterns need it.
    return this.file.settings.harness.length > 0 ? withTimeLimit(work) : work();
  }
}
