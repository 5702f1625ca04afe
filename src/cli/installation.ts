// What is installed on this machine.

import { statSync } from 'node:fs';
import { delimiter } from 'node:path';

/** It is relative to this file once that is built. */
export const SKILL_FILE = `${import.meta.dirname}/../skills/berth/SKILL.md`;

function isProgram(file: string): boolean {
  try {
    const stats = statSync(file);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}

export function isOnPath(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => isProgram(`${folder}/${program}`));
}
