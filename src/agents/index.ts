// The coding agents that berth knows without being told.

import { claude } from './claude/claude.ts';
import { codex } from './codex/codex.ts';
import type { AgentDefinition } from './definition.ts';
import { gemini } from './gemini/gemini.ts';
import { opencode } from './opencode/opencode.ts';
import { pi } from './pi/pi.ts';
import { qwen } from './qwen/qwen.ts';

export const BUILT_IN_AGENTS: AgentDefinition[] = [claude, codex, gemini, opencode, qwen, pi];
