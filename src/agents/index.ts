// The coding agents that berth knows without being told.

import { claude } from './claude.ts';
import { codex } from './codex.ts';
import type { AgentDefinition } from './definition.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';
import { qwen } from './qwen.ts';

export const BUILT_IN_AGENTS: AgentDefinition[] = [claude, codex, gemini, opencode, qwen, pi];
