// Finds the conversation of a running Codex by the files that it has open.

import { open, stat } from 'node:fs/promises';
import type { AgentProcess, Conversation } from '../definition.ts';

const ROLLOUT = /[\\/]rollout-[^\\/]*-([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:_[^\\/]*)?\.jsonl$/;
const LOCK = /[\\/]thread-writer-locks[\\/]([\da-f-]{36})\.lock$/;
/** The first line says whose thread it is, before the model's long instructions. */
const HEAD_BYTES = 16_384;

async function isSubagents(rollout: string): Promise<boolean> {
  const file = await open(rollout);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES));
    return /^.*"source":\{"(?:subagent|internal)"/.test(buffer.toString('utf8', 0, bytesRead));
  } finally {
    await file.close();
  }
}

/**
 * Codex locks a conversation when it starts or resumes it, and opens its rollout with the first prompt. It keeps those
 * that it has left open for a while, so the current one is the last that this process has locked or written.
 */
export async function findCodexConversation({ openFiles }: AgentProcess): Promise<Conversation | undefined> {
  const paths = await openFiles();
  const own = paths.flatMap((path) => {
    const id = (ROLLOUT.exec(path) ?? LOCK.exec(path))?.[1];
    return id ? { id, path } : [];
  });
  const files = await Promise.all(own.map(async (file) => ({ ...file, time: (await stat(file.path)).mtimeMs })));
  for (const { id } of files.sort((a, b) => b.time - a.time)) {
    const transcript = files.find((file) => file.id === id && ROLLOUT.test(file.path))?.path;
    if (!transcript || !(await isSubagents(transcript))) return { id, transcript };
  }
  return undefined;
}
